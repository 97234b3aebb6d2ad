// Builds the page's elements. Strings only ever become text nodes.

export const byId = (id) => document.getElementById(id);

// element("p.quiet", {title: "…"}, "text", child). Empty children are left out.
export function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(made, children.shift());
  made.append(...children.flat(Infinity).filter(Boolean));
  return made;
}

export function button(label, onclick, classes = "") {
  return element(`button${classes}`, { type: "button", onclick }, label);
}

export function dot(colour) {
  const made = element("i.dot");
  made.style.background = colour;
  return made;
}

export function day(time) {
  return new Date(time).toLocaleDateString(undefined, { day: "numeric", month: "short", year: "numeric" });
}

export function counted(count, one, many = `${one}s`) {
  return `${Number(count).toLocaleString()} ${Number(count) === 1 ? one : many}`;
}

export function speakerOf({ speaker, role }) {
  return speaker || { ROLE_AGENT: "Agent", ROLE_TOOL: "Tool", ROLE_NOTE: "Note" }[role] || "Caller";
}

export function shortened(text, length) {
  const characters = [...text.slice(0, 2 * length + 2)];
  return characters.length > length ? `${characters.slice(0, length).join("").trimEnd()}…` : text;
}

let noticeTimer;
export function notify(message, isError = false) {
  const notice = byId("notice");
  Object.assign(notice, { textContent: message, hidden: false, className: isError ? "error" : "" });
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (notice.hidden = true), isError ? 10000 : 4000);
}

export function openDialog(title, ...content) {
  const dialog = byId("dialog");
  const close = button("×", () => dialog.close(), ".close");
  close.ariaLabel = "Close";
  dialog.replaceChildren(element("div.heading", element("h2", title), close), ...content);
  if (!dialog.open) dialog.showModal();
  return dialog;
}

// A dialog that runs `act`, with the text of its field if it has one, and closes when that succeeds.
export function ask({ title, note, value, action }, act) {
  const field = value !== undefined && element("input", { value, required: true, ariaLabel: title });
  const form = element("form", element("p.quiet", note), field, element("button.primary", action));
  const dialog = openDialog(title, form);
  form.onsubmit = async (event) => {
    event.preventDefault();
    try {
      await act(field.value);
    } finally {
      dialog.close();
    }
  };
  if (field) field.select();
}
