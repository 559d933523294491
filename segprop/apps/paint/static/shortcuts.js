// A control names its own keys: data-key presses a button, data-less and data-more move a slider.

const REPEATS = /^(Arrow.*|[zy+=-])$/; // any other key would act on a photo that the user has yet to see

export function listenForKeys() {
  // What the mouse has used gives the keys back.
  addEventListener("click", (event) => event.detail && document.activeElement.closest("button, [type=checkbox]")?.blur());
  addEventListener("change", (event) => event.target.matches("select") && event.target.blur());
  addEventListener("keydown", (event) => {
    if (document.querySelector("dialog[open]")) return;
    if (event.key === "Enter" && event.repeat) return event.preventDefault(); // a focused button would repeat too
    if (event.key === "Enter" && event.target.matches("button, select")) return;
    if (event.target.matches(".name:read-write")) {
      if (["Enter", "Escape"].includes(event.key)) event.target.blur();
      return;
    }
    let key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    if (event.altKey && key.length > 1) return;
    if ((event.ctrlKey && !event.altKey) || event.metaKey) { // Ctrl with Alt is how some keyboards type [
      if (!["z", "y"].includes(key)) return;
    }
    if (key === "z" && event.shiftKey) key = "y";
    if (key.startsWith("Arrow") && event.target.matches("[type=range], select")) return;

    const find = (name) => document.querySelector(`[data-${name}~="${CSS.escape(key)}"]`);
    const button = find("key"), slider = find("less") ?? find("more");
    if (button || slider) event.preventDefault();
    if (!event.repeat || REPEATS.test(key)) button?.click();
    slider?.stepUp(find("more") ? 1 : -1);
    slider?.dispatchEvent(new Event("input"));
  });
}
