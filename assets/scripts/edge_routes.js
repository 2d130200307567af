// Routes the edges of the Causes pane, and places their labels where no edge passes.
// Mermaid aims an edge at its effect's centre, which takes it under nodes and through labels.
// Here an edge leaves each rank straight for as long as a label needs, and swings aside only then.
// Coordinates are `along` the edges and `across` them, whichever way the graph runs.
const LABEL_HEIGHT = 14;
const LABEL_GAP = 5;
const NUMBER_WIDTH = 28;
const ARROW_LENGTH = 6;

const within = ({ low, high, inset }, across) => clamp(across, low + inset, high - inset);

class EdgeRoutes {
  // Each edge has its `cause` and `effect` as boxes, and the `points` that Mermaid led it through.
  constructor(edges, boxes, size, isUpright) {
    Object.assign(this, { isUpright, breadth: isUpright ? size.width : size.height });
    this.nodes = new Map(boxes.map((box) => [box, this.extentOf(box)]));
    this.routes = edges.map((edge) => this.routeOf(edge));
    for (const node of this.nodes.values()) this.spreadExits(node);
    for (const route of this.routes) {
      route.stops.push({ back: route.effect.back, across: within(route.effect, route.stops.at(-1).across) });
      route.spots = this.spotsOn(route);
    }
  }

  // An edge leaves its cause at the front, and enters its effect at the back.
  extentOf({ x, y, width, height }) {
    return this.isUpright
      ? { front: y, back: y + height, low: x, high: x + width, inset: 14 }
      : { front: x + width, back: x, low: y, high: y + height, inset: 7 };
  }

  // The stops are the cause and a lane through each rank that the edge passes. The effect is added last.
  routeOf(edge) {
    const [cause, effect] = [this.nodes.get(edge.cause), this.nodes.get(edge.effect)];
    const lanes = edge.points.slice(1, -1).flatMap(({ x, y }) => {
      const [along, across] = this.isUpright ? [y, x] : [x, y];
      const [beside] = this.nodesAt(along);
      return beside ? [{ front: beside.front, back: beside.back, across }] : [];
    });
    const heading = lanes[0]?.across ?? within(effect, (cause.low + cause.high) / 2);
    return { cause, effect, heading, stops: [{ front: cause.front, across: within(cause, heading) }, ...lanes] };
  }

  nodesAt(along) {
    return [...this.nodes.values()].filter((it) => (it.front - along) * (it.back - along) < 0);
  }

  // The edges of one cause leave it far enough apart for their labels, as far as its size allows.
  spreadExits(node) {
    const own = this.routes.filter((it) => it.cause === node).sort((a, b) => a.heading - b.heading);
    if (own.length < 2) return;
    const [low, high] = [node.low + node.inset, node.high - node.inset];
    const apart = Math.min(2 * (NUMBER_WIDTH + LABEL_GAP), (high - low) / (own.length - 1));
    let least = low;
    own.forEach(({ stops: [exit] }, at) => {
      exit.across = clamp(exit.across, least, high - (own.length - 1 - at) * apart);
      least = exit.across + apart;
    });
  }

  // Where the straight stretch ends, the swing ends, and the edge arrives, between two stops.
  crossing(from, to) {
    const gap = Math.abs(to.back - from.front);
    const straight = Math.max(this.isUpright ? LABEL_HEIGHT : NUMBER_WIDTH + 2, 0.5 * gap);
    return [straight, gap - ARROW_LENGTH, gap].map((it) => from.front + Math.sign(to.back - from.front) * it);
  }

  // The straight stretches, beside which a label can lie.
  spotsOn({ stops }) {
    const stretch = (start, end, across) => ({ along: (start + end) / 2, length: Math.abs(end - start), across });
    return stops.slice(0, -1).flatMap((stop, at) => [
      ...(at ? [stretch(stop.back, stop.front, stop.across)] : []),
      stretch(stop.front, this.crossing(stop, stops[at + 1])[0], stop.across),
    ]);
  }

  pathOf({ stops }) {
    const at = (along, across) => (this.isUpright ? `${across},${along}` : `${along},${across}`);
    const legs = stops.slice(1).map((to, index) => {
      const from = stops[index];
      const [turn, turned, end] = this.crossing(from, to);
      const middle = (turn + turned) / 2;
      return `L${at(turn, from.across)} C${at(middle, from.across)} ${at(middle, to.across)} ${at(turned, to.across)} L${at(end, to.across)}`;
    });
    return `M${at(stops[0].front, stops[0].across)} ${legs.join(" ")}`;
  }

  // Up to the next node or the picture's border, or halfway to the next edge, which may have a label too.
  roomBeside(spot, side) {
    const others = this.routes.flatMap((it) => it.spots).filter((it) => Math.abs(it.along - spot.along) < 1);
    const walls = [0, this.breadth, ...this.nodesAt(spot.along).flatMap((it) => [it.low, it.high])];
    const limits = [...walls, ...others.map((it) => (it.across + spot.across) / 2)];
    return Math.min(...limits.map((it) => side * (it - spot.across)).filter((it) => it > 0), this.breadth);
  }

  // The first place from the cause that has room, or else the roomiest.
  labelOf({ spots }) {
    const sides = this.isUpright ? [1, -1] : [-1, 1];
    const places = spots.flatMap((spot) => sides.map((side) => ({ ...spot, side, room: this.roomBeside(spot, side) })));
    const roomiest = (some) => some.reduce((best, it) => (it.room > best.room + 1 ? it : best));
    const first = places.find((it) => it.room >= (this.isUpright ? NUMBER_WIDTH + LABEL_GAP : LABEL_HEIGHT));
    if (!this.isUpright) {
      const { along, across, length, side } = first ?? roomiest(places);
      return { x: along - length / 2, y: side > 0 ? across + 1 : across - 1 - LABEL_HEIGHT, width: length, align: "centre" };
    }
    const { along, across, side, room } = roomiest(places.filter((it) => !first || it.along === first.along));
    const width = Math.max(room - LABEL_GAP, NUMBER_WIDTH);
    return { x: side > 0 ? across + LABEL_GAP : across - LABEL_GAP - width, y: along - LABEL_HEIGHT / 2, width, align: side > 0 ? "start" : "end" };
  }
}
