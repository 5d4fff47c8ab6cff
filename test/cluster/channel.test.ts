import { setImmediate } from 'node:timers/promises';
import test from 'ava';
import fc from 'fast-check';
import { Channel, type MailboxMessage } from '../../runtime/plugins/cluster/channel.js';
import { KeyPair } from '../../runtime/plugins/cluster/cipher.js';

const steps = fc.array(
  fc.tuple(fc.constantFrom('send', 'deliver', 'repeat', 'lose', 'alter', 'wait'), fc.nat()),
  {
    maxLength: 60,
    size: 'max',
  },
);

test('messages arrive once and in order, whatever the broker loses, repeats, alters or reorders', async (t) => {
  const keys = [new KeyPair(), new KeyPair()];
  const property = fc.asyncProperty(steps, async (script) => {
    const inTransit: [number, MailboxMessage][] = [];
    const [sent, heard]: number[][][] = [
      [[], []],
      [[], []],
    ];
    const ends = [0, 1].map(
      (side) =>
        new Channel<number, number>(
          'id',
          `${side}`,
          keys[side].cipherWith(keys[1 - side].publicKey),
          async (message) => inTransit.push([1 - side, message]),
          (message) => heard[1 - side].push(message),
        ),
    );
    for (const [index, [step, choice]] of script.entries()) {
      if (step === 'send') ends[choice % 2].send(sent[choice % 2][sent[choice % 2].push(index) - 1]);
      else if (step === 'wait') ends[choice % 2].tick(choice % 9000);
      else if (inTransit.length > 0) {
        const [[to, message]] =
          step === 'repeat'
            ? [inTransit[choice % inTransit.length]]
            : inTransit.splice(choice % inTransit.length, 1);
        if (step === 'alter' && message.number !== undefined) {
          ends[to].receive({ ...message, number: message.number + 1 });
          ends[to].receive({ ...message, text: message.text!.slice(4) });
          ends[1 - to].receive(message);
        } else if (step !== 'lose') ends[to].receive(message);
      }
      await setImmediate();
    }
    while (!ends.every(({ isSettled }) => isSettled)) {
      for (const end of ends) end.tick(8000);
      for (const [to, message] of inTransit.splice(0)) ends[to].receive(message);
      await setImmediate();
    }
    t.deepEqual(heard, sent);
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});
