// The task module is strict, and CommonJS code may not be. Where that can show, a worker gives up.
const REFUSAL = "$ss.refuse('may depend on not being in strict mode')";

/** Sloppy code would get the global object, or a wrapper, for such a `this`. */
const RECEIVER_CHECK = `const $ss_receiver = (value) => (Object(value) === value ? value : ${REFUSAL});`;

/** Strict code throws these for an undeclared variable, and for a write that sloppy code ignores. */
export function checkOfCaught(name: string): string {
  return `if (${name} instanceof TypeError || ${name} instanceof ReferenceError) ${REFUSAL};`;
}

/** The same check, for the callback that takes a promise's rejection. */
const HANDLER_CHECK = `const $ss_handler = (handler) => typeof handler !== 'function' ? handler : function (...given) { ${checkOfCaught('given[0]')} return handler.apply(this, given); };`;

export const SLOPPY_CHECKS = `${RECEIVER_CHECK}\n${HANDLER_CHECK}`;
