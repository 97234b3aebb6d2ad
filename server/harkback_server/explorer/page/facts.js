// The user's facts by bank, to add, correct, pin and delete.

import { ask, button, byId, day, element } from "./elements.js";
import { call, latestOnly, send } from "./service.js";
import { showTranscript } from "./transcript.js";

const PAGE = 200;
const begin = latestOnly();

export async function showFacts() {
  const isLatest = begin();
  const [{ banks }, cards] = await Promise.all([send("ListBanks", {}), cardsFrom("")]);
  if (!isLatest()) return;
  const choice = byId("fact-form").elements.bank;
  if (!choice.length) {
    const options = banks.map(({ name, description }) => element("option", { value: name, title: description }, name));
    choice.append(element("option", { value: "" }, "any bank"), ...options);
  }
  const none = element("p.quiet", "No facts yet. They are distilled when a call ends.");
  byId("fact-list").replaceChildren(...(cards.length ? cards : [none]));
}

async function cardsFrom(pageToken) {
  const { facts, nextPageToken } = await call("ListFacts", { includePast: true, pageSize: PAGE, pageToken });
  const more = button("More facts", async () => more.replaceWith(...(await cardsFrom(nextPageToken))));
  return [...facts.map(factCard), ...(nextPageToken ? [more] : [])];
}

function factCard({ id: factId, text, bank, durable, pinned, sources, since, until }) {
  const change = (method, fields) => call(method, { factId, ...fields }).then(showFacts);
  const correct = () =>
    ask({ title: "Correct the fact", note: "A correction outlives later distillation.", value: text, action: "Save" }, (text) =>
      change("CorrectFact", { text }),
    );
  const remove = () => ask({ title: "Delete this fact?", note: text, action: "Delete" }, () => change("DeleteFact"));
  const dates = until ? `${day(since)} to ${day(until)}` : day(since);
  return element(
    `div.card.fact${until ? ".past" : ""}`,
    element("p", text),
    element(
      "div.row.wrap",
      [bank, until && "past", durable && "durable", pinned && "pinned"].map((tag) => tag && element("span.tag", tag)),
      sources.length ? button(dates, () => showTranscript(sources[0]), ".link.end") : dates,
    ),
    element(
      "div.row",
      button("Correct", correct, ".link"),
      button(pinned ? "Unpin" : "Pin", () => change("PinFact", { pinned: !pinned }), ".link"),
      button("Delete", remove, ".link.danger"),
    ),
  );
}

byId("fact-form").onsubmit = async (event) => {
  event.preventDefault();
  const { text, bank } = event.target.elements;
  await call("AddFact", { text: text.value, bank: bank.value });
  text.value = "";
  await showFacts();
};
