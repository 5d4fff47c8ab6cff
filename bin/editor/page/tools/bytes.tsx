// The exact contents of files, from the workflow's folder or from the user's own choice.
import { FolderOpen } from 'lucide-react';
import { type ReactNode, useRef } from 'react';
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import { Button } from '../controls/buttons.js';

/** Each character of `binary` is one byte. */
export interface FileBytes {
  readonly name: string;
  readonly binary: string;
}

function bytesOf(binary: string): Uint8Array {
  return Uint8Array.from(binary, (character) => character.charCodeAt(0));
}

function binaryOf(bytes: Uint8Array): string {
  let binary = '';
  for (let at = 0; at < bytes.length; at += 8192)
    binary += String.fromCharCode(...bytes.subarray(at, at + 8192));
  return binary;
}

export function encodeText(text: string): string {
  return binaryOf(new TextEncoder().encode(text));
}

/** `encode` gives the same bytes for the same text, also where they are not UTF-8. */
export function decodeText({ name, binary }: FileBytes): { text: string; encode: (text: string) => string } {
  if (binary.includes('\0'))
    throw new Failure(`${name} is binary, or is saved as UTF-16.`, 'Save it as UTF-8 text.');
  try {
    return {
      text: new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytesOf(binary)),
      encode: encodeText,
    };
  } catch {
    return { text: binary, encode: (text) => text };
  }
}

export function tooLarge(name: string, mostBytes: number): Failure {
  const size = mostBytes < 1 << 20 ? `${mostBytes >> 10} KB` : `${mostBytes >> 20} MB`;
  return new Failure(`${name} is larger than ${size}, the limit here.`, 'Choose a smaller file.');
}

/** Opens the browser's own window, so the file may lie anywhere. */
export function OpenFileButton(props: {
  accept?: string;
  mostBytes: number;
  onOpen: (file: Promise<FileBytes>) => void;
}): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  const read = async (file: File): Promise<FileBytes> => {
    if (file.size > props.mostBytes) throw tooLarge(file.name, props.mostBytes);
    return { name: file.name, binary: binaryOf(new Uint8Array(await file.arrayBuffer())) };
  };
  return (
    <>
      <Button icon={FolderOpen} onClick={() => input.current!.click()}>
        Open a file…
      </Button>
      <input
        ref={input}
        type="file"
        hidden
        accept={props.accept}
        onChange={({ target }) => {
          if (target.files?.[0]) props.onOpen(read(target.files[0]));
          target.value = '';
        }}
      />
    </>
  );
}
