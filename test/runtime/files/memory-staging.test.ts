import test from 'ava';
import { MemoryStaging } from '../../../runtime/effects/files/store/memory-staging.js';
import type { FileEntry, Inherited } from '../../../runtime/effects/files/types.js';
import { FileBlocks } from '../../../runtime/scout/file-blocks.js';
import { Block } from '../../../runtime/values/blocks/block.js';
import { Arena } from '../../../runtime/shared/arena.js';
import { Payload, Slots } from '../../../runtime/shared/slots.js';

test('a version that is staged in memory travels by its address, and lasts until its last reader has left', (t) => {
  const arena = new Arena(Arena.createBuffer(), 1);
  const slots = new Slots(Slots.createBuffer(), arena);
  const blocks = new FileBlocks();
  const inMemory = new MemoryStaging();
  inMemory.put([Buffer.alloc(9001, 'overwritten')]);
  const content = [inMemory.put([Buffer.alloc(50_000, 'kept')]), Uint8Array.of(1, 2)];
  slots.putFileRecord(0, [['/a', { kind: 'file', content }]], inMemory.close()!);
  t.is(inMemory.put([Buffer.alloc(9001)]), undefined);
  new MemoryStaging().put([Buffer.alloc(60_000, 'the next call')]);

  const entries = slots.readData<Inherited>(0, Payload.FileRecord)!;
  const { at, length } = slots.takeStaged(0)!;
  blocks.add(new Block(arena, length, at), entries, 0);
  blocks.lend(entries, 2);
  slots.putData(2, Payload.Inherited, entries);
  t.true(slots.read(2, Payload.Inherited).length < 200);
  for (const call of [0, 1]) {
    blocks.release(call);
    slots.clear(call);
  }
  t.true(arena.liveBytes > 59_001);
  const [[, entry]] = slots.readData<Inherited>(2, Payload.Inherited)!;
  t.deepEqual(
    Buffer.concat((entry as FileEntry).content as Uint8Array[]),
    Buffer.concat([Buffer.alloc(50_000, 'kept'), Buffer.of(1, 2)]),
  );

  blocks.release(2);
  slots.clear(2);
  t.is(arena.liveBytes, 0);
});
