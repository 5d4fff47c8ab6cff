import { pause } from '../../lib/pause.js';

class Canvas {
  constructor(width, height) {
    this.width = width;
    this.buffer = Buffer.alloc(width * height, 1);
  }

  setColour(x, y, shade) {
    this.buffer.writeUInt8(shade, y * this.width + x);
  }
}

function render(canvas, height) {
  // @task
  for (let y = 0; y < height; y++) {
    for (let x = 1; x < canvas.width; x++) {
      pause(3);
      canvas.setColour(x, y, x * y);
    }
  }
}

const canvas = new Canvas(4, 6);
render(canvas, 6);
console.log(canvas.buffer.toString('hex'));
