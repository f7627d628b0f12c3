// There is no Go here. This file keeps ./... out of node_modules.
module adapters

go 1.26.0
