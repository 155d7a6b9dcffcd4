// What a fit had to say, with the way back to the form where its seeds are the cause.

import { explained } from "../../parts/messages.js";
import { notice } from "../../parts/states.js";
import { fitAgainLink } from "../corpus/fitting.js";

export function modelWarnings({ model }, isWanted = () => true) {
  return (model.warnings ?? []).filter(isWanted).map(({ code, detail }) => {
    const remedy = code.endsWith("_seeds") && fitAgainLink("a", model, "Change the seed words");
    return notice(explained(detail), " ", remedy);
  });
}
