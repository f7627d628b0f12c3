package vfs

// Fork durably makes a new workspace from a snapshot, or from the files as they are now if snapshot is
// empty. It has the same source and base, its own scratch space, and one snapshot, "fork".
func (w *Workspace) Fork(snapshot, name string) (*Workspace, error) {
	if err := w.all.CheckNew(name); err != nil {
		return nil, w.wrap("fork", err)
	}
	var fork workspaceRecord
	err := w.update("fork", func(rec *workspaceRecord) (err error) {
		var pin pinRecord
		if snapshot == "" {
			// It joins this workspace's history too, so that the two have an ancestor in common.
			pin, err = w.extendHistory(rec, "forked from "+w.name)
		} else if pin, err = w.findPin(rec, snapshot); err == nil && pin.Snapshot.IsZero() {
			pin, err = w.extendHistory(&workspaceRecord{Tree: pin.Tree, Base: pin.Base}, "forked from "+w.name+"@"+baseLabel)
		}
		if err != nil {
			return err
		}
		fork = workspaceRecord{Tree: pin.Tree, Base: pin.Base, Head: pin.Snapshot, Source: rec.Source}
		pin.Label = forkLabel
		return w.addPin(&fork, pin)
	})
	if err != nil {
		return nil, err
	}
	return w.all.add(name, fork)
}
