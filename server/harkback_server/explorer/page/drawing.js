// The canvas: entities and their edges, with the cards of a recall on top.

import { byId, dot, element, shortened } from "./elements.js";
import { ROUTES, STYLE, numberedColour, typeColour } from "./palette.js";

const MARGIN = 48;
const CLOSEST_ZOOM = 1.15;

export const canvas = cytoscape({
  container: byId("canvas"),
  style: STYLE,
  minZoom: 0.1,
  maxZoom: 3,
  autounselectify: true,
  boxSelectionEnabled: false,
});

let communities = null; // of entity id to number, while colouring by community
let running = null;

// Entity ids hold users' text, so elements are looked up by id and never by selector.
export const nodeOf = (id) => canvas.getElementById(id);

export function put(data, classes, near) {
  const known = nodeOf(data.id);
  if (known.nonempty()) return known.data(data);
  const scatter = () => 160 * (Math.random() - 0.5);
  const around = near?.nonempty() ? near.position() : { x: 0, y: 0 };
  return canvas.add({ data, classes, position: { x: around.x + scatter(), y: around.y + scatter() } });
}

export function putEntity(entity, near) {
  const size = entity.type === "speaker" ? 34 : Math.min(52, 9 + 5 * Math.sqrt(entity.mentionCount));
  return put({ id: entity.id, label: shortened(entity.name, 28), type: entity.type, size }, "entity", near);
}

export function putGraph({ entities, edges }, near) {
  const drawn = canvas.collection();
  for (const entity of entities) drawn.merge(putEntity(entity, near));
  for (const { subjectId, predicate, objectId, turnCount } of edges) {
    const isRelation = predicate !== "mentioned_with";
    const data = {
      id: JSON.stringify([subjectId, predicate, objectId]),
      source: subjectId,
      target: objectId,
      label: isRelation ? predicate.replaceAll("_", " ") : "",
      width: Math.min(4, 1 + Math.log(turnCount) / 1.5),
    };
    drawn.merge(put(data, isRelation ? "relation" : ""));
  }
  paint();
  return drawn;
}

export function colourByCommunity(groups) {
  communities = groups && new Map(groups.flatMap(({ entities }, at) => entities.map(({ id }) => [id, at])));
  paint();
}

export function paint() {
  const entities = canvas.nodes(".entity");
  for (const node of entities) {
    const byType = !communities || node.data("type") === "speaker";
    node.data("colour", byType ? typeColour(node.data("type")) : numberedColour(communities.get(node.id())));
  }
  const types = communities ? [] : [...new Set(entities.map((node) => node.data("type")))].sort();
  const routes = canvas.nodes(".card").nonempty() ? Object.entries(ROUTES) : [];
  byId("legend").replaceChildren(
    ...routes.map(([name, colour]) => element("span.route", dot(colour), name)),
    ...types.map((type) => element("span", dot(typeColour(type)), type)),
  );
}

// Dims all but these elements. Without any, dims nothing.
export function light(elements) {
  canvas.elements().toggleClass("dimmed", Boolean(elements));
  elements?.removeClass("dimmed");
}

export function choose(id) {
  canvas.nodes().removeClass("chosen");
  nodeOf(id).addClass("chosen");
}

// Lays out afresh, or moves things only as far as new elements need. Then brings `subject` into view.
export function arrange(subject, { afresh = false } = {}) {
  running?.stop();
  canvas.stop(true);
  if (canvas.nodes().empty()) return;
  const fixed = canvas.nodes(".card, .bridge").map((node) => ({ nodeId: node.id(), position: { ...node.position() } }));
  running = canvas.layout({
    name: "fcose",
    quality: "proof",
    randomize: afresh,
    animate: !afresh,
    animationDuration: 400,
    fit: false,
    fixedNodeConstraint: fixed.length ? fixed : undefined,
    nodeDimensionsIncludeLabels: true,
    nodeRepulsion: 9000,
    idealEdgeLength: (edge) => (edge.hasClass("relation") ? 125 : edge.hasClass("adjacent") ? 20 : 55),
    gravity: 0.5,
    tilingPaddingVertical: 18,
    tilingPaddingHorizontal: 18,
    stop: () => bringIntoView(subject, afresh ? 0 : 300),
  });
  running.run();
}

export function bringIntoView(subject, duration = 300) {
  canvas.stop(true).resize();
  const { x1, y1, w, h } = subject.boundingBox();
  const [width, height] = [canvas.width(), canvas.height() - byId("legend").offsetHeight];
  const zoom = Math.max(0.1, Math.min(CLOSEST_ZOOM, (width - MARGIN) / w, (height - MARGIN) / h));
  const view = { zoom, pan: { x: width / 2 - zoom * (x1 + w / 2), y: height / 2 - zoom * (y1 + h / 2) } };
  if (subject.is(".card")) view.pan.y = MARGIN / 2 - zoom * y1; // the rest of the graph shows below a recall
  if (duration) canvas.animate(view, { duration });
  else canvas.viewport(view);
}
