// Moving about a graph: dragging it or one of its nodes, and zooming by wheel or by two fingers.

const [LEAST, MOST] = [0.25, 2.5];
const CLICK_DISTANCE = 4;

/** `onHand` hears of each move that a person makes; `onDrag` is given a node's element and how far to move it. */
export function camera(canvas, world, onHand, onDrag) {
  const view = { x: 0, y: 0, scale: 1 };
  const middle = () => ({ x: canvas.clientWidth / 2, y: canvas.clientHeight / 2 });
  const pointOf = ({ clientX, clientY }) => {
    const { left, top } = canvas.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  };
  const distance = (one, other) => Math.hypot(one.x - other.x, one.y - other.y);
  const under = ({ x, y }) => ({ x: (x - view.x) / view.scale, y: (y - view.y) / view.scale });

  /** Puts a point of the graph at a point of the canvas. */
  function show(point, at = middle(), scale = view.scale) {
    scale = Math.max(LEAST, Math.min(MOST, scale));
    Object.assign(view, { x: at.x - point.x * scale, y: at.y - point.y * scale, scale });
    world.style.transform = `translate(${view.x}px, ${view.y}px) scale(${scale})`;
  }

  const zoom = (factor, at = middle()) => show(under(at), at, view.scale * factor);

  const pointers = new Map();
  let [grabbed, hasMoved] = [null, false];
  const listen = (type, listener, options) => canvas.addEventListener(type, listener, options);
  listen("pointerdown", (event) => {
    if (event.button) return;
    if (event.isPrimary) pointers.clear();
    pointers.set(event.pointerId, pointOf(event));
    [grabbed, hasMoved] = [event.target.closest(".node"), false];
  });
  listen("pointermove", (event) => {
    const [from, to] = [pointers.get(event.pointerId), pointOf(event)];
    if (!from || !event.buttons || (!hasMoved && distance(from, to) <= CLICK_DISTANCE)) return;
    hasMoved = true;
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, to);
    const other = [...pointers.values()].find((point) => point !== to);
    if (other) zoom(distance(other, to) / (distance(other, from) || 1), other);
    else if (grabbed) onDrag(grabbed, (to.x - from.x) / view.scale, (to.y - from.y) / view.scale);
    else show(under(from), to);
    onHand();
  });
  for (const type of ["pointerup", "pointercancel"]) listen(type, (event) => pointers.delete(event.pointerId));
  // The end of a drag opens nothing. A click by the keyboard has no `detail`.
  listen(
    "click",
    (event) => {
      if (!hasMoved || !event.detail) return;
      event.preventDefault();
      event.stopPropagation();
    },
    { capture: true },
  );
  listen("dragstart", (event) => event.preventDefault());
  listen("wheel", (event) => {
    event.preventDefault();
    // A wheel may count in lines, and a pinch on a touchpad arrives as a slow wheel with Ctrl held.
    zoom(2 ** (-event.deltaY / (event.deltaMode ? 20 : event.ctrlKey ? 50 : 500)), pointOf(event));
    onHand();
  });
  return { show, zoom };
}
