// Turns as text: one with its mentions marked, or the part of a call around one.

import { button, day, element, openDialog, speakerOf } from "./elements.js";
import { call } from "./service.js";

const AROUND = 10; // turns on each side
const LEAD = 120; // characters kept around a mention in a long turn

export function marked(text, mentions) {
  const characters = [...text]; // offsets count code points
  const between = (start, end) => characters.slice(start, end).join("");
  const plain = (start, end) => {
    if (end - start <= 2 * LEAD) return between(start, end);
    const tail = end < characters.length ? between(end - LEAD, end) : "";
    return `${start ? between(start, start + LEAD) : ""} … ${tail}`;
  };
  const parts = [];
  let done = 0;
  for (const { start, end } of mentions) {
    if (start < done) continue;
    parts.push(plain(done, start), element("mark", between(start, end)));
    done = end;
  }
  return [...parts, plain(done, characters.length)];
}

export async function showTranscript({ callId, turnId }, reach = AROUND) {
  const { turns } = await call("ReadAround", { callId, turnId, before: reach, after: reach });
  const place = turns.findIndex(({ id }) => id === turnId);
  const lines = turns.map((turn, at) =>
    element(`div.line${at === place ? ".this" : ""}`, element("b", speakerOf(turn)), element("p", turn.text)),
  );
  const more = (isCut) => isCut && button("Show more", () => showTranscript({ callId, turnId }, 3 * reach), ".link");
  const title = `${callId ? `Call ${callId}` : "Note"} · ${day(turns[place].saidAt)}`;
  openDialog(title, element("div.list", more(place === reach), lines, more(turns.length - place > reach)));
  lines[place].scrollIntoView({ block: "center" });
}
