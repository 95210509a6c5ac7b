// Builds nodes, and brings the page up to date without disturbing focus, selection or hover.

const handlers = new WeakMap();

function listen(node, wanted) {
  for (const name of Object.keys(handlers.get(node) ?? {})) node[name] = null;
  handlers.set(node, wanted);
  Object.assign(node, wanted);
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

// Children that are strings become text nodes, so nobody's text is ever read as markup.
function filled(node, attributes, children) {
  const wanted = {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) wanted[name] = value;
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  listen(node, wanted);
  node.append(...present(children));
  return node;
}

export const element = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const shape = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const byId = (id) => document.getElementById(id);

// A node with a `data-key` is never turned into another, such as the next device's row.
const kind = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;

function update(old, fresh) {
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  listen(old, handlers.get(fresh));
  const typed = fresh.matches("input, select") && old !== document.activeElement
    ? fresh.value
    : null;
  patch(old, ...fresh.childNodes);
  if (typed !== null) old.value = typed;
}

export function patch(parent, ...children) {
  const spare = new Map();
  for (const node of parent.childNodes) {
    if (!spare.has(kind(node))) spare.set(kind(node), []);
    spare.get(kind(node)).push(node);
  }
  const nodes = present(children).map((child) => {
    const fresh = child instanceof Node ? child : new Text(child);
    const old = spare.get(kind(fresh))?.shift();
    if (old) update(old, fresh);
    return old ?? fresh;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}
