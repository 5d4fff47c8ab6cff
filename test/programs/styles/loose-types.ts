// Inputs whose types say nothing of the functions and classes that they hold.
// overlap: 2
import { pause } from '../lib/pause.js';

class Lamp {
  constructor(readonly power: number) {}
}
class Wall {
  paint = { shade: (n: number): number => n + 0.5 };
  declare tilt: (n: number) => number;
  constructor(angle: number) {
    this.tilt = function (n) {
      return n * angle;
    };
  }
}

function light(room: any, n: number): number {
  pause(20);
  return room.walls[0].paint.shade(room.walls[0].tilt(n)) * room.lamp.power;
}

function lightAll(room: any, show: Function): string[] {
  // @task
  return [1, 2, 3, 4, 5].map((n) => show(light(room, n + room.walls.length)));
}

const inBrackets = (n: number): string => `[${n}]`;
console.log(lightAll({ lamp: new Lamp(3), walls: [new Wall(2)] }, inBrackets));
