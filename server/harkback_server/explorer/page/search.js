// A text field that finds entities while one types.

import { button, counted, dot, element } from "./elements.js";
import { typeColour } from "./palette.js";
import { call, latestOnly } from "./service.js";

const SHOWN = 8;

export function searchAsTyped(field, matches, pick, exceptId) {
  const begin = latestOnly();
  const choice = (entity) =>
    button(
      [
        dot(typeColour(entity.type)),
        element("span", entity.name),
        element("span.quiet.end", entity.descriptions[0] ?? entity.type, ` · ${counted(entity.mentionCount, "mention")}`),
      ],
      () => {
        field.value = "";
        matches.replaceChildren();
        return pick(entity);
      },
      ".row",
    );

  field.oninput = async () => {
    const [isLatest, query] = [begin(), field.value.trim()];
    if (!query) return matches.replaceChildren();
    const find = async (includeWeak) => {
      const { entities } = await call("FindEntities", { query, includeWeak, pageSize: SHOWN });
      return entities.filter(({ id }) => id !== exceptId);
    };
    let found = await find(false);
    if (!found.length) found = await find(true);
    if (isLatest()) matches.replaceChildren(...(found.length ? found.map(choice) : [element("p.quiet", "No match")]));
  };
  field.onkeydown = ({ key }) => void (key === "Enter" && matches.querySelector("button")?.click());
}
