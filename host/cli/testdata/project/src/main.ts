import { greet } from "./greet";
import { sum } from "../lib/sum";
import settings from "./settings.json";

console.log(greet(settings.name), sum(settings.numbers));
