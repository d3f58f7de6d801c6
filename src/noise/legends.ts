/** The survey's classes of selection (N…) and of disruption (D…). */
export const TAXONOMY: Record<string, string> = {
  NCAR: "where the noise goes depends on nothing",
  NAR: "where the noise goes depends on the corrupted variable: the class, or which attribute it is",
  NPAR: "where the noise goes depends on the other variables only",
  NNAR: "where the noise goes depends on both class and attributes",
  DCAR: "the new value depends on nothing",
  DAR: "the new value depends on the old one",
  DPAR: "the new value depends on the other variables only",
  DNAR: "the new value depends on both class and attributes",
};

/** The survey's practical groups, for labels (L) and for attributes (A). */
export const GROUPS: Record<string, string> = {
  L1: "unrestricted",
  L2: "borderline",
  L3: "other areas",
  L4: "synthetic attributes",
  L5: "defaults",
  L6: "ordered",
  L7: "out-of-distribution",
  L8: "binary",
  L9: "pairs",
  L10: "hierarchy",
  L11: "choice of label",
  L12: "per-class levels",
  A1: "unrestricted",
  A2: "specific areas",
  A3: "small errors",
  A4: "all samples",
  A5: "dependent",
  A6: "images",
  A7: "per-attribute levels",
};
