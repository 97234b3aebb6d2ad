// The recall box: lists the memories, and draws how each was reached.

import { bringIntoView, canvas, light, nodeOf, paint, put, putEntity } from "./drawing.js";
import { button, byId, counted, day, element, shortened, speakerOf } from "./elements.js";
import { showEntity } from "./entity.js";
import { ROUTES } from "./palette.js";
import { call, latestOnly } from "./service.js";
import { placeAsStairs } from "./stairs.js";
import { showTranscript } from "./transcript.js";

const DRAWN = 8; // memories on the canvas; the list has them all
const QUERY = "query";
const begin = latestOnly();

const cardId = ({ callId, turnId }) => JSON.stringify([callId, turnId]);
const pathOf = (memory) => memory.explanation?.path ?? [];
const routeOf = (memory) => (pathOf(memory).length ? "hop" : "seed");

export async function recall({ query, hops, limit, weak }) {
  const isLatest = begin();
  const request = { query, hops, limit, explain: true, tokenBudget: 100 * limit, minConfidence: weak ? 0 : null };
  const answer = await call("Recall", request);
  const drawn = answer.memories.filter(({ sources }) => sources.length).slice(0, DRAWN);
  const details = await gather(drawn);
  if (!isLatest()) return;
  list(answer, details.turns);
  draw(query, drawn, details);
}

export function clearRecall() {
  begin();
  canvas.remove(".card");
  for (const node of canvas.nodes(".bridge").removeClass("bridge")) {
    if (node.scratch("home")) node.position(node.scratch("home"));
    else if (!node.degree()) node.remove();
  }
  light();
}

// The turns and entities that the drawing needs, beyond what the answer holds.
async function gather(memories) {
  const hops = memories.flatMap(pathOf);
  const sources = memories.map(({ sources }) => sources[0]);
  const wanted = [...sources, ...memories.flatMap((memory) => memory.contextSources), ...hops.map((hop) => hop.fromTurn)];
  const read = async (source) => {
    const { turns } = await call("ReadAround", { ...source, before: 0, after: 0 });
    return [cardId(source), { ...turns[0], source }];
  };
  const distinct = new Map(wanted.filter(Boolean).map((source) => [cardId(source), source]));
  const turns = new Map(await Promise.all([...distinct.values()].map(read)));
  const { mentions } = sources.length ? await call("ListMentions", { turns: sources, pageSize: 200 }) : { mentions: [] };
  const entityIds = [...new Set(hops.map(({ entityId }) => entityId))];
  const { graph } = entityIds.length ? await call("GetGraph", { entityIds }) : { graph: { entities: [], edges: [] } };
  return { turns, mentions, graph };
}

function list({ memories, context, confidence, tokens }, turns) {
  const totals = `${counted(memories.length, "memory", "memories")} · ${counted(tokens, "token")}`;
  byId("memories").replaceChildren(
    element("p.quiet", `${totals} · confidence ${confidence.toFixed(2)}`),
    ...memories.map((memory, place) => memoryCard(memory, place, turns)),
    context
      ? element("details", element("summary", "What the agent is given"), element("pre", context))
      : element("p.quiet", "Nothing matches well enough. Tick “Weak too” to see the nearest turns."),
  );
}

function memoryCard(memory, place, turns) {
  const beside = memory.contextSources.map((source) => turns.get(cardId(source))?.text).filter(Boolean);
  const isBeside = (line) => beside.some((text) => line.includes(text.slice(0, 40)));
  const { relevance, decay, salience, signals } = memory.explanation;
  const figures = Object.entries({ relevance, decay, salience, ...signals });
  const shape = memory.shape.replace("SHAPE_", "").toLowerCase();
  const route = element("span.tag", routeOf(memory));
  const card = element(
    `div.card.memory${memory.past ? ".past" : ""}`,
    element(
      "div.row",
      element("span.score", `${place + 1}`),
      route,
      shape !== "turn" && element("span.tag", shape),
      memory.past && element("span.tag", "past"),
      memory.sources.length && button(`${speakerOf(memory)}, ${day(memory.saidAt)}`, () => showTranscript(memory.sources[0]), ".link"),
      element("span.score.end", memory.score.toFixed(2)),
    ),
    memory.text.split("\n").map((line) => element(isBeside(line) ? "p.beside" : "p", shortened(line, 400))),
    element(
      "details",
      element(
        "summary",
        pathOf(memory).length ? "through " : "Why",
        pathOf(memory).map((hop, at) => [at && " → ", button(hop.entityName, () => showEntity(hop.entityId), ".link")]),
      ),
      element("div.signals", figures.map(([name, value]) => [element("span", name), element("span", value.toFixed(2))])),
    ),
  );
  card.style.borderColor = route.style.color = ROUTES[routeOf(memory)];
  return card;
}

function draw(query, memories, { turns, mentions, graph }) {
  clearRecall();
  const lit = canvas.collection();
  const card = (id, kind, heading, text) => {
    if (nodeOf(id).nonempty()) return;
    const small = kind === "adjacent";
    const body = shortened(text.replace(/\s+/g, " ").replace(/\S{22}/gu, "$& "), small ? 28 : 80);
    const height = small ? 24 : 14 + 16 * (Boolean(heading) + Math.ceil(body.length / 26));
    const [label, colour] = [heading ? `${heading}\n${body}` : body, ROUTES[kind] ?? "#eef1f7"];
    const source = turns.get(id)?.source;
    lit.merge(put({ id, label, colour, turn: source, height, width: small ? 164 : 214 }, `card ${kind}`));
  };
  const line = (source, target, kind) => {
    if (nodeOf(source).empty() || nodeOf(target).empty()) return;
    const data = { id: JSON.stringify([source, target, 0]), source, target, label: "", colour: ROUTES[kind] };
    if (nodeOf(data.id).nonempty()) return;
    lit.merge(put({ ...data, width: kind === "adjacent" ? 1 : 2 }, `route ${kind}`));
  };

  card(QUERY, QUERY, "", query);
  for (const entity of graph.entities.filter(({ type }) => type !== "speaker")) {
    const home = nodeOf(entity.id).nonempty() && { ...nodeOf(entity.id).position() };
    lit.merge(putEntity(entity).addClass("bridge").scratch("home", home));
  }
  for (const { entityId } of mentions) lit.merge(nodeOf(entityId));
  memories.forEach((memory, place) => {
    const heading = `${place + 1} · ${memory.score.toFixed(2)} · ${day(memory.saidAt)}`;
    const id = cardId(memory.sources[0]);
    card(id, routeOf(memory), heading, memory.shape === "SHAPE_FACT" ? memory.text : turns.get(id).text);
  });
  for (const memory of memories) {
    const [id, path] = [cardId(memory.sources[0]), pathOf(memory)];
    const stops = [...path.map(({ fromTurn }) => (fromTurn ? cardId(fromTurn) : QUERY)), id];
    stops.forEach((stop, at) => {
      if (stop !== QUERY) card(stop, at ? "hop" : "seed", day(turns.get(stop).saidAt), turns.get(stop).text);
    });
    if (stops[0] !== QUERY) line(QUERY, stops[0], "seed");
    path.forEach(({ entityId }, at) => {
      line(stops[at], entityId, "hop");
      line(entityId, stops[at + 1], "hop");
    });
  }
  for (const { sources, contextSources } of memories) {
    for (const id of contextSources.map(cardId)) {
      card(id, "adjacent", "", turns.get(id).text);
      line(cardId(sources[0]), id, "adjacent");
    }
  }
  paint();
  light(lit);
  placeAsStairs(nodeOf(QUERY));
  bringIntoView(canvas.$(".card, .bridge"));
}
