// Pans and zooms a picture inside a canvas. Boxes are {x, y, width, height} in the picture's units.
const MARGIN = 12;

class Viewport {
  constructor(canvas, onMove) {
    Object.assign(this, { canvas, onMove, x: 0, y: 0, scale: 1, size: { width: 1, height: 1 } });
    this.stage = canvas.appendChild(document.createElement("div"));
    this.stage.className = "gl-stage";
    this.measure();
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

  // The canvas's size is kept, since reading it forces a layout of the whole page.
  measure() {
    this.room = { width: this.canvas.clientWidth, height: this.canvas.clientHeight };
  }

  moveTo(x, y, animate = false) {
    Object.assign(this, { x, y });
    this.stage.classList.toggle("gl-glides", animate);
    this.stage.style.transform = `translate(${x}px, ${y}px) scale(${this.scale})`;
    this.onMove();
  }

  zoom(factor) {
    const ratio = clamp(this.scale * factor, 0.1, 2.5) / this.scale;
    const [x, y] = [this.room.width / 2, this.room.height / 2];
    this.scale *= ratio;
    this.moveTo(x - (x - this.x) * ratio, y - (y - this.y) * ratio, true);
  }

  get fittingScale() {
    return Math.min((this.room.width - 2 * MARGIN) / this.size.width, (this.room.height - 2 * MARGIN) / this.size.height);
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
    this.moveTo(along(this.x, "x", "width", this.room.width), along(this.y, "y", "height", this.room.height), animate);
  }

  shows(box) {
    const [x, y] = [this.x + box.x * this.scale, this.y + box.y * this.scale];
    const [right, bottom] = [x + box.width * this.scale, y + box.height * this.scale];
    return Math.min(x, y, this.room.width - right, this.room.height - bottom) > -MARGIN;
  }
}
