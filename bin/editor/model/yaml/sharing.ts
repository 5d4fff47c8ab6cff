// Lets a changed value reach the aliases and merge keys that stand for it, so that their lines stay as they are.
import { getIn, isMapping, isSame, setIn, type YamlCollection, type YamlValue } from './data.js';
import { originOf } from './source.js';

/** Tells the places that took `old` from `holder[key]` of what stands there now. */
export function passOn(
  holder: YamlCollection,
  key: string | number,
  old: YamlValue | undefined,
  value: YamlValue | undefined,
): void {
  if (isSame(old, value)) return;
  const source = originOf(holder)?.source;
  const followers = [
    // An alias outlives its anchor.
    ...(value === undefined ? [] : (source?.aliasesOf(holder, key) ?? [])),
    ...(source?.mergesOf(holder) ?? []).flatMap(({ map, own }) =>
      own.has(`${key}`) ? [] : { holder: map, key },
    ),
  ];
  for (const place of followers) {
    if (getIn(place.holder, [place.key]) !== old) continue;
    setIn(place.holder, [place.key], value);
    passOn(place.holder, place.key, old, value);
  }

  // A form gives a whole new list, of which an item may have had an anchor.
  if (Array.isArray(old) && Array.isArray(value) && old.length === value.length) {
    for (const [i, item] of old.entries())
      if (!value.some((each) => isSame(each, item))) passOn(old, i, item, value[i]);
  } else if (isMapping(old) && isMapping(value)) {
    for (const name of new Set([...Object.keys(old), ...Object.keys(value)]))
      passOn(old, name, getIn(old, [name]), getIn(value, [name]));
  }
}
