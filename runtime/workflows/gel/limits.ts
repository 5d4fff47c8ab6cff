/** Of one parallel loop. */
export const MOST_BRANCHES = 100_000;

/** A loop's bound. With more digits it might not be exact. */
export const WHOLE_NUMBER = /^-?\d{1,15}$/;
