// Building elements. A string only ever becomes a text node, so no data is read as markup.

export const byId = (id) => document.getElementById(id);

export const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `h("a.quote", {href}, ...children)`. Children may be nested lists, and empty ones are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value != null) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

export const fill = (element, ...children) => element.replaceChildren(...present(children));

/** A link if the URI is a web address. Any other scheme could run code, and stays text. */
export function outward(uri) {
  return /^https?:\/\//i.test(uri) ? h("a", { href: uri, target: "_blank", rel: "noopener noreferrer" }, uri) : uri;
}
