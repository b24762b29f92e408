// Requests to the kernel. widgets/base.py answers them.

export const KERNEL_GONE = "The kernel behind this view has gone. Run the cell again to go on; all that was saved is kept.";

/**
 * Call `on_<type>` of the widget in the kernel. Binary data of the answer is in `buffers`.
 * If the answer comes in parts, `onpart` gets each one.
 */
export function ask(model, type, args = {}, onpart = null) {
  const id = Math.random().toString(36).slice(2);
  return new Promise((resolve, reject) => {
    const finish = (error, answer) => {
      model.off("msg:custom", listen);
      stopWatching();
      if (error) reject(new Error(error));
      else resolve(answer);
    };
    const listen = (message, buffers) => {
      if (message.id !== id) return;
      if (message.part) onpart({ ...message.part, buffers });
      else finish(message.error, { ...message.answer, buffers });
    };
    const stopWatching = whenKernelGoes(model, () => finish(KERNEL_GONE));
    model.on("msg:custom", listen);
    if (gone.has(model)) return finish(KERNEL_GONE);
    try {
      model.send({ id, type, arguments: args });
    } catch {
      for (const notify of [...watchers.get(model)]) notify();
    }
  });
}

const gone = new WeakSet();
const watchers = new WeakMap();

/** Call `callback` if the kernel stops or restarts. Gives a function that ends the watch. */
export function whenKernelGoes(model, callback) {
  if (!watchers.has(model)) {
    watchers.set(model, new Set([() => gone.add(model)]));
    model.on("comm_live_update", () => [...watchers.get(model)].forEach((notify) => notify()));
  }
  watchers.get(model).add(callback);
  return () => watchers.get(model).delete(callback);
}

/** A function that tells the kernel what is on show, for the still picture. Nothing waits for it. */
export function reporter(model) {
  let [timer, reported] = [null, null];
  return (state) => {
    const text = JSON.stringify(state);
    clearTimeout(timer);
    reported ??= text; // The kernel knows how a view opens.
    if (text === reported) return;
    timer = setTimeout(() => {
      reported = text;
      ask(model, "showing", state).catch(() => {});
    }, 300);
  };
}
