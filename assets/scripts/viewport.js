// Pans and zooms a picture inside a canvas. Boxes are {x, y, width, height} in the picture's units.
const MARGIN = 12;

class Viewport {
  constructor(canvas, onMove) {
    Object.assign(this, { canvas, onMove, x: 0, y: 0, scale: 1, size: { width: 1, height: 1 } });
    this.stage = canvas.appendChild(document.createElement("div"));
    this.stage.className = "gl-stage";
    canvas.onpointerdown = (down) => {
      const [x, y] = [this.x, this.y];
      this.dragged = false;
      const move = (event) => {
        const [dx, dy] = [event.clientX - down.clientX, event.clientY - down.clientY];
        this.dragged ||= Math.hypot(dx, dy) > 4;
        if (this.dragged) this.moveTo(x + dx, y + dy);
      };
      addEventListener("pointermove", move);
      addEventListener("pointerup", () => removeEventListener("pointermove", move), { once: true });
    };
  }

  moveTo(x, y, animate = false) {
    Object.assign(this, { x, y });
    this.stage.classList.toggle("gl-glides", animate);
    this.stage.style.transform = `translate(${x}px, ${y}px) scale(${this.scale})`;
    this.onMove();
  }

  zoom(factor) {
    const ratio = clamp(this.scale * factor, 0.1, 2.5) / this.scale;
    const [x, y] = [this.canvas.clientWidth / 2, this.canvas.clientHeight / 2];
    this.scale *= ratio;
    this.moveTo(x - (x - this.x) * ratio, y - (y - this.y) * ratio, true);
  }

  get fittingScale() {
    const { clientWidth, clientHeight } = this.canvas;
    return Math.min((clientWidth - 2 * MARGIN) / this.size.width, (clientHeight - 2 * MARGIN) / this.size.height);
  }

  // Moves as little as it can to show each box. If they do not all fit, the last one wins.
  reveal(boxes, animate) {
    const along = (at, start, length, room) => {
      for (const box of boxes) {
        at = Math.min(at, room - MARGIN - (box[start] + box[length]) * this.scale);
        at = Math.max(at, MARGIN - box[start] * this.scale);
      }
      return at;
    };
    const { clientWidth, clientHeight } = this.canvas;
    this.moveTo(along(this.x, "x", "width", clientWidth), along(this.y, "y", "height", clientHeight), animate);
  }

  shows(box) {
    const [x, y] = [this.x + box.x * this.scale, this.y + box.y * this.scale];
    const [right, bottom] = [x + box.width * this.scale, y + box.height * this.scale];
    return Math.min(x, y, this.canvas.clientWidth - right, this.canvas.clientHeight - bottom) > -MARGIN;
  }
}
