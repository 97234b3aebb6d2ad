// Starts the page, and joins its parts.

import { arrange, canvas, colourByCommunity, light, putGraph } from "./drawing.js";
import { byId, counted, element, notify } from "./elements.js";
import { closeEntity, showEntity } from "./entity.js";
import { showFacts } from "./facts.js";
import { clearRecall, recall } from "./recall.js";
import { searchAsTyped } from "./search.js";
import { call, latestOnly, onlyUser, send, session } from "./service.js";
import { showTranscript } from "./transcript.js";

const OVERVIEW = 45; // entities
const begin = latestOnly();

async function showOverview() {
  const isLatest = begin();
  const { graph, total } = await call("GetGraph", { limit: OVERVIEW });
  if (!isLatest()) return;
  clearRecall();
  closeEntity();
  canvas.elements().remove();
  arrange(putGraph(graph), { afresh: true });
  byId("summary").textContent = counted(total, "entity", "entities");
  showEmpty(!graph.entities.length && "This user has no entities yet. They appear once calls are indexed.");
  await recolour();
}

function showEmpty(message) {
  Object.assign(byId("empty"), { hidden: !message, textContent: message || "" });
}

async function recolour() {
  const byCommunity = byId("colouring").value === "community";
  colourByCommunity(byCommunity ? (await call("ListCommunities")).communities : null);
}

async function openUser(userId) {
  session.userId = userId;
  byId("memories").replaceChildren(element("p.quiet", "Ask a question to see what comes back, and how it was reached."));
  await Promise.all([showOverview(), showFacts()]);
}

async function listUsers(pageToken = "") {
  const { users, nextPageToken } = await send("ListUsers", { pageSize: 1000, pageToken });
  return [...users.map(({ id }) => id), ...(nextPageToken ? await listUsers(nextPageToken) : [])];
}

addEventListener("unhandledrejection", ({ reason }) => notify(reason.message, true));
document.addEventListener("corrected", ({ detail: entityId }) => showOverview().then(() => showEntity(entityId)));

canvas.on("tap", ({ target }) => {
  if (target === canvas) canvas.$(".card").nonempty() || light();
  else if (target.data("turn")) showTranscript(target.data("turn"));
  else if (target.hasClass("entity") && target.data("type") !== "speaker") showEntity(target.id());
});
canvas.on("mouseover mouseout", "node", ({ type }) => {
  byId("canvas").style.cursor = type === "mouseover" ? "pointer" : "";
});

searchAsTyped(byId("search"), byId("matches"), ({ id }) => showEntity(id));
byId("overview").onclick = showOverview;
byId("colouring").onchange = recolour;
byId("user").onchange = ({ target }) => openUser(target.value);
byId("recall-form").onsubmit = (event) => {
  event.preventDefault();
  const { query, hops, limit, weak } = event.target.elements;
  recall({ query: query.value, hops: Number(hops.value), limit: Number(limit.value) || 10, weak: weak.checked });
};

const tabs = document.querySelectorAll("[role=tab]");
for (const tab of tabs) {
  tab.onclick = () => {
    for (const other of tabs) {
      other.ariaSelected = other === tab;
      byId(other.getAttribute("aria-controls")).hidden = other !== tab;
    }
  };
}

try {
  const userIds = onlyUser ? [onlyUser] : await listUsers();
  byId("user").append(...userIds.map((id) => element("option", { value: id }, id)));
  if (userIds.length) await openUser(userIds[0]);
  else showEmpty("Nothing is stored yet. `harkback import` loads transcripts.");
} catch (error) {
  showEmpty(error.message);
}
