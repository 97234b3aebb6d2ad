// Places a recall's cards above the rest of the graph. Each hop steps down to its entity, and right to its turn.

import { canvas } from "./drawing.js";

const GAP = 22;
const [TO_SEED, TO_HOP, TO_ADJACENT] = [256, 200, 212];

export function placeAsStairs(query) {
  const placed = canvas.collection();
  let bottom = 0;

  function place(card, x) {
    const beside = card.outgoers("edge.adjacent").targets().filter(".adjacent").difference(placed);
    const height = Math.max(card.data("height"), 28 * beside.length);
    const y = bottom + height / 2;
    placed.merge(card.position({ x, y })).merge(beside);
    beside.forEach((node, at) => void node.position({ x: x + TO_ADJACENT, y: y + 28 * (at - (beside.length - 1) / 2) }));
    bottom += height + GAP;
    follow(card, x);
  }

  function follow(from, x) {
    for (const entity of from.outgoers("edge.hop").targets()) {
      if (placed.contains(entity)) continue;
      placed.merge(entity.position({ x, y: bottom + 39 }));
      const start = bottom;
      for (const card of entity.outgoers("edge.hop").targets()) if (!placed.contains(card)) place(card, x + TO_HOP);
      bottom = Math.max(bottom, start + 90);
    }
  }

  placed.merge(query);
  for (const seed of query.outgoers("edge.seed").targets()) if (!placed.contains(seed)) place(seed, TO_SEED);
  query.position({ x: 0, y: query.outgoers("edge.seed").targets().first().position()?.y ?? -60 });
  bottom = Math.max(bottom, query.position("y") + query.data("height"));
  follow(query, 0);
  for (const card of canvas.nodes(".card")) if (!placed.contains(card)) place(card, TO_SEED);

  const [stairs, rest] = [placed.boundingBox(), canvas.nodes().difference(placed).boundingBox()];
  placed.shift({ x: rest.x1 + rest.w / 2 - stairs.x1 - stairs.w / 2, y: rest.y1 - stairs.y2 - GAP });
}
