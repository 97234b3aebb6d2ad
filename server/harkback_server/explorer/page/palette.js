// Colours, and how Cytoscape draws each kind of element.

export const ROUTES = { seed: "#f5b544", hop: "#b392ff", adjacent: "#7d8799" };

const GROUND = "#10131a";
const WHEEL = ["#62b0ff", "#5fd0a5", "#ff8f70", "#f078b4", "#d6cf62", "#52cfe0", "#a9d46a", "#d9a77c"];
const TYPES = {
  person: WHEEL[0],
  place: WHEEL[1],
  organisation: WHEEL[2],
  medication: WHEEL[3],
  pet: WHEEL[4],
  activity: WHEEL[5],
  product: WHEEL[6],
  vehicle: WHEEL[7],
  event: "#c3a6a0",
  work: "#9fb8ad",
  condition: "#f2656f",
  speaker: "#eef1f7",
  thing: "#8390a8",
};

export function numberedColour(number) {
  return number === undefined ? TYPES.thing : WHEEL[number % WHEEL.length];
}

export function typeColour(type) {
  if (Object.hasOwn(TYPES, type)) return TYPES[type];
  return numberedColour([...type].reduce((sum, character) => sum + character.codePointAt(0), 0));
}

const rule = (selector, style) => ({ selector, style });

export const STYLE = [
  rule("node, edge", {
    label: "data(label)",
    "font-family": "Inter, system-ui, sans-serif",
    "overlay-opacity": 0,
    "transition-property": "opacity",
    "transition-duration": 200,
  }),
  rule("node.entity", {
    width: "data(size)",
    height: "data(size)",
    "background-color": "data(colour)",
    color: "#dfe4ee",
    "font-size": 13,
    "text-valign": "bottom",
    "text-margin-y": 4,
    "text-outline-color": GROUND,
    "text-outline-width": 2,
  }),
  rule("edge", { width: "data(width)", "line-color": "#394256", "curve-style": "bezier", "font-size": 10 }),
  rule("edge.relation", {
    "line-color": "#4d5972",
    "target-arrow-color": "#4d5972",
    "target-arrow-shape": "triangle",
    "arrow-scale": 0.8,
    color: "#97a2b8",
    "text-rotation": "autorotate",
    "text-background-color": GROUND,
    "text-background-opacity": 1,
    "text-background-padding": 2,
  }),
  rule("node.card", {
    shape: "round-rectangle",
    width: "data(width)",
    height: "data(height)",
    "background-color": "#1b202b",
    "border-color": "data(colour)",
    "border-width": 1.5,
    color: "#eef1f7",
    "font-size": 12,
    "line-height": 1.3,
    "text-valign": "center",
    "text-wrap": "wrap",
    "text-max-width": 200,
    "text-overflow-wrap": "whitespace",
    "z-index": 2,
  }),
  rule("node.query", { "background-color": "#eef1f7", color: GROUND, "font-weight": 600, "font-size": 13 }),
  rule("node.adjacent", { color: "#aab3c5", "font-size": 10, "border-style": "dashed", "border-width": 1 }),
  rule("edge.route", {
    "line-color": "data(colour)",
    "target-arrow-color": "data(colour)",
    "target-arrow-shape": "triangle",
    "z-index": 2,
  }),
  rule("edge.seed", { "curve-style": "round-taxi", "taxi-direction": "rightward", "taxi-turn": 14, "taxi-turn-min-distance": 0 }),
  rule("edge.adjacent", { "line-style": "dashed", "target-arrow-shape": "none" }),
  rule(".dimmed", { opacity: 0.5, "z-index": 0 }),
  rule("node.bridge", { "outline-color": ROUTES.hop, "outline-width": 2, "outline-offset": 4, "text-margin-y": 8 }),
  rule("node.chosen", { "outline-color": "#ffffff", "outline-width": 2, "outline-offset": 4, "text-margin-y": 8 }),
];
