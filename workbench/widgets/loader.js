// Links the modules that bundle.py lists in MODULES. Each comes after those that it imports.
// A page keeps one address for each source, so that the browser evaluates a shared module only once.
const addresses = (globalThis[Symbol.for("coordinate-workbench.modules")] ??= new Map());
const byName = new Map();
for (const [name, source] of MODULES) {
  const linked = source.replace(/"workbench:([^"]+)"/g, (_, imported) => JSON.stringify(byName.get(imported)));
  if (!addresses.has(linked)) addresses.set(linked, URL.createObjectURL(new Blob([linked], { type: "text/javascript" })));
  byName.set(name, addresses.get(linked));
}
// All are asked for at once. Otherwise the browser would find them one level of imports at a time.
const loading = Promise.all([...byName.values()].map((address) => import(address)));
// anywidget gives up on a script that takes two seconds to load, as on a busy machine. It waits for `render`.
export default { render: async (context) => (await loading).at(-1).default.render(context) };
