// The panel of one entity: its names, relations and timeline, and the corrections that can be made to it.

import { arrange, bringIntoView, canvas, choose, light, nodeOf, putGraph } from "./drawing.js";
import { ask, button, byId, counted, day, dot, element, notify, openDialog, speakerOf } from "./elements.js";
import { typeColour } from "./palette.js";
import { searchAsTyped } from "./search.js";
import { call, latestOnly } from "./service.js";
import { marked, showTranscript } from "./transcript.js";

const NEIGHBOURS = 16; // more with each further click
const PAGE = 30;
const begin = latestOnly();

export function closeEntity() {
  begin();
  byId("entity").hidden = true;
  canvas.nodes().removeClass("chosen");
  canvas.resize();
}

// Opens the panel, and adds the entity's neighbours to the canvas.
export async function showEntity(id) {
  const isLatest = begin();
  const limit = Math.min(500, NEIGHBOURS * (1 + (nodeOf(id).data("clicks") ?? 0)));
  const [{ entity, relations }, { graph }, timeline] = await Promise.all([
    call("GetEntity", { entity: id, turnLimit: 1 }),
    call("GetNeighbours", { entity: id, limit }),
    timelinePage(id),
  ]);
  if (!isLatest()) return;
  fillPanel(entity, relations, timeline);

  const before = canvas.nodes().length;
  const around = putGraph(graph, nodeOf(id)).union(putGraph(relations, nodeOf(id)));
  nodeOf(id).data("clicks", limit / NEIGHBOURS);
  choose(id);
  const lit = around.union(canvas.$(".card, .route, .bridge"));
  light(lit);
  if (canvas.nodes().length > before) arrange(lit);
  else bringIntoView(lit);
}

function timelinePage(entity, pageToken) {
  return call("GetTimeline", { entity, newestFirst: true, pageSize: PAGE, pageToken });
}

function fillPanel(entity, relations, timeline) {
  const ticked = new Set();
  const split = button("Split…", () => askToSplit(entity, [...ticked].flat()), ".small");
  Object.assign(split, { disabled: true, title: "Tick the turns below that are about someone or something else" });
  const tick = (mentions, isOn) => {
    ticked[isOn ? "add" : "delete"](mentions);
    split.disabled = !ticked.size;
  };
  const entries = ({ turns, nextPageToken }) => {
    const more = button("Earlier turns", async () => {
      more.replaceWith(...entries(await timelinePage(entity.id, nextPageToken)));
    });
    return [...turns.map((each) => timelineEntry(each, tick)), ...(nextPageToken ? [more] : [])];
  };
  const otherNames = [...entity.aliases, ...entity.descriptions].filter((name) => name !== entity.name);
  const close = button("×", closeEntity, ".close");
  close.ariaLabel = "Close";

  byId("entity").hidden = false;
  byId("entity").replaceChildren(
    element("div.heading", dot(typeColour(entity.type)), element("h2", entity.name), close),
    element(
      "div.list",
      element("p.quiet", `${entity.type} · ${counted(entity.mentionCount, "mention")}`),
      otherNames.length && element("p", element("span.quiet", "Also "), otherNames.slice(0, 12).join(", ")),
      element(
        "div.row.wrap",
        button("Rename…", () => askForName(entity), ".small"),
        button("Merge…", () => pickOther(`Merge ${entity.name} with…`, entity, askToMerge), ".small"),
        split,
        button("Path to…", () => pickOther(`From ${entity.name} to…`, entity, showPaths), ".small"),
      ),
      relations.edges.length && element("h3", "Relations"),
      relations.edges.map((edge) => relationLine(edge, entity, relations.entities)),
      element("h3", "Timeline"),
      entries(timeline),
    ),
  );
}

function relationLine({ subjectId, predicate, objectId, lastSaidAt, sources }, own, entities) {
  const end = (id) => {
    const { name, type } = entities.find((entity) => entity.id === id);
    return id === own.id || type === "speaker" ? element("span", name) : button(name, () => showEntity(id), ".link");
  };
  return element(
    "div.relation",
    end(subjectId),
    element("span.quiet", predicate.replaceAll("_", " ")),
    end(objectId),
    button(day(lastSaidAt), () => showTranscript(sources[0]), ".link.end"),
  );
}

function timelineEntry({ turn, mentions }, tick) {
  const onchange = ({ target }) => tick(mentions, target.checked);
  return element(
    "div.card",
    element(
      "div.row",
      button(day(turn.saidAt), () => showTranscript(mentions[0]), ".link"),
      speakerOf(turn),
      element("input.end", { type: "checkbox", ariaLabel: "Split this turn off", title: "Split this turn off", onchange }),
    ),
    element("p", marked(turn.text, mentions)),
  );
}

function pickOther(title, entity, then) {
  const [field, matches] = [element("input", { type: "search", ariaLabel: title }), element("div.matches")];
  const dialog = openDialog(title, element("div.list", field, matches));
  searchAsTyped(field, matches, (other) => (dialog.close(), then(entity, other)), entity.id);
  field.focus();
}

async function showPaths(from, to) {
  const { paths } = await call("FindPaths", { fromEntity: from.id, toEntity: to.id });
  if (!paths.length) return notify(`${from.name} and ${to.name} are not connected within four steps.`);
  const drawn = paths.reduce((all, path) => all.union(putGraph(path, nodeOf(from.id))), canvas.collection());
  light(drawn);
  arrange(drawn);
}

function corrected(entityId, message) {
  notify(message);
  document.dispatchEvent(new CustomEvent("corrected", { detail: entityId }));
}

function askForName({ id, name }) {
  const note = "The old name stays as an alias.";
  ask({ title: `Rename ${name}`, note, value: name, action: "Rename" }, async (newName) => {
    await call("RenameEntity", { entityId: id, name: newName });
    corrected(id, "Renamed.");
  });
}

function askToMerge(entity, other) {
  const note = `They become one entity with ${counted(+entity.mentionCount + +other.mentionCount, "mention")}. A split undoes it.`;
  ask({ title: `Merge ${entity.name} and ${other.name}?`, note, action: "Merge" }, async () => {
    const { entityId } = await call("MergeEntities", { entityIds: [entity.id, other.id] });
    corrected(entityId, "Merged.");
  });
}

function askToSplit({ id, name }, mentions) {
  const note = `${counted(mentions.length, "mention")} will belong to a new entity. A merge undoes it.`;
  ask({ title: `Split ${name}?`, note, action: "Split" }, async () => {
    const places = mentions.map(({ callId, turnId, start, end }) => ({ callId, turnId, start, end }));
    const { entityId } = await call("SplitEntity", { entityId: id, mentions: places });
    corrected(entityId, "Split off as a new entity.");
  });
}
