import fc from "fast-check";
import { expect, test } from "vitest";
import { listNoises } from "../../src/noise/describe.js";
import { noiseSpec, parseNoise } from "../../src/noise/spec.js";
import { blobs, corrupt, irisTables, referenceOf, specFor } from "./support.js";

const clean = blobs([30, 20, 14], 3, "spec");

test("a model is found by id or alias, and its canonical text reads back", () => {
  for (const model of listNoises()) {
    const spec = specFor(model, 0.1);
    expect(specFor({ ...model, id: model.alias }, 0.1)).toEqual(spec);
    expect(parseNoise(spec.text)).toEqual({ ...spec, notices: [] });
  }
});

test("short forms and JSON mean the same", () => {
  const labels = (spec) => corrupt("batch", spec, clean, 1).y;
  expect(labels(parseNoise("mulc_udir_ln:20%:map=a:c,c:b"))).toEqual(
    labels(noiseSpec("mulc_udir_ln", { level: 0.2, map: { a: "c", c: "b" } })),
  );
  expect(labels(parseNoise("sym_hie_ln:0.5:groups=a,c"))).toEqual(
    labels(parseNoise('sym_hie_ln:0.5:groups=[["a","c"]]')),
  );
});

test("class names stay text", () => {
  const names = ["<=50K", "__proto__", "a,b", "level"];
  const odd = referenceOf(
    names.map(() => [0]),
    names,
  );
  const changed = (text) => [...corrupt("batch", parseNoise(text), odd, 1).changed];
  expect(changed("nar:<=50K=1,__proto__=1,*=0")).toEqual([1, 1, 0, 0]);
  expect(changed('nar:{"a,b":1,"level":1,"*":0}')).toEqual([0, 0, 1, 1]);
});

test("a model with no level says that one has no effect", () => {
  expect(parseNoise("clu_vot_ln:0.1")).toMatchObject({
    text: "clustering-based-voting-label",
    notices: [expect.stringContaining("takes no level")],
  });
});

test.each([
  ["ncra:0.1", 'Did you mean "ncar"?'],
  ["ncar", "level is required"],
  ["ncar:", 'level must be a number from 0 to 1; found ""'],
  ["ncar:10", 'level must be a number from 0 to 1; found "10"'],
  ["ncar:0.1:level=0.2", "level is given twice"],
  ["nar:0.1:levels=0.2", "level and levels"],
  ["nar-ratio:0.1", "ratio is required"],
  ["nar-ratio:0.1:ratoi=9:1", 'no parameter "ratoi". Did you mean "ratio"?'],
  ["nar-ratio:0.1:ratio=0:0", "a ratio such as 9:1"],
  ["nar-ratio:0.1:9:1", "Parameters follow the level as :name=value"],
  ["sym_opt_ln:0.1:bias=0.5", "above 0.5"],
  ["sym_int_an:0.1:bins=2.5", "a whole number from 2"],
  ["sym_gau_an:0.1:clamp=yes", "true or false"],
  ["sym_hie_ln:0.1:groups=[1", "groups must be groups of names"],
  ["quota(row)+matrix(other):0.1", 'Did you mean "quota(rows)"?'],
  ["quota(cells)+exchange:0.1", "selects single cells, but exchange changes a label"],
  ["quota(rows)+exchange+quota(rows):0.1", "needs a disruption after it"],
  ["quota(rows)+exchange+quota(rows)+exchange:0.1", "at most one stage"],
])("%s is refused at once", (text, message) => {
  expect(() => parseNoise(text)).toThrow(message);
});

test.each([
  ["nar:0.1,0.2", 'levels needs 3 entries, one for each class ("a", "b", "c"), and has 2'],
  ["nar:a=0.1", 'leaves out the class "b"'],
  ["nar:frauds=0.1,*=0", 'there is no class "frauds"'],
  ["nar:matrix=1,0/0,1", "3 rows of 3 entries"],
  ["nar:matrix=1,0,0/0,1,0/0.5,0.4,0", "row 3 of matrix sums to 0.9"],
  ["nar:0.1:matrix=1,0,0/0,1,0/0,0,1", "no noise to scale"],
  ["observed", "an estimated transition matrix"],
  ["sym_nuni_ln:0.1:matrix=1,0,0/0,1,0/0,0,1", "must be 1 − level"],
  ["sym_nexc_ln:0.1:order=a,b,b", 'names the class "b" twice'],
  ["pai_bdir_ln:0.1:pairs=a,b/b,c", 'names the class "b" twice'],
  ["sym_hie_ln:0.1:groups=a/b,c", "2 classes or more"],
  ["mulc_udir_ln:0.1:map=a:a", "to itself"],
  ["opes_idu_ln:open=a,b,c", "at least one class closed"],
  ["fra_bdir_ln:1:mu=100", '100 flips in the class "a", which has 30 rows'],
  ["oned_uni_ln:0.1:attribute=x9:lower=0:upper=1", 'no attribute "x9"'],
  ["oned_uni_ln:0.1:attribute=x0:lower=1:upper=0", "lower is above upper"],
  ["gaum_bor_ln:0.1:means=1", "the same number of entries"],
  ["asy_uni_an:0.1,0.2", "one for each attribute"],
])("%s is refused at fit", (text, message) => {
  expect(() => corrupt("batch", parseNoise(text), clean, 1)).toThrow(message);
});

test("data that a model cannot take are refused", () => {
  const refusal = (text, data) => () => corrupt("batch", parseNoise(text), data, 1);
  expect(refusal("nei_bor_ln:0.1", irisTables().mixed)).toThrow('these are categorical: "sepal_width"');
  expect(refusal("ncar:0.1", blobs([5], 1, "one class"))).toThrow("two classes or more");
  expect(refusal("symd_rpix_an:0.1", blobs([5, 5], 1, "narrow"))).toThrow("two attributes or more");
  expect(refusal("larm_uni_ln:0.1", blobs(Array(101).fill(2), 1, "many"))).toThrow("at most 100 classes");
  expect(
    refusal(
      "sym_nean_ln:0.1",
      referenceOf(
        [
          [1, Number.NaN],
          [Number.NaN, 1],
        ],
        ["a", "b"],
      ),
    ),
  ).toThrow("rows with no gaps");
});

test("any text gives a spec or an InputError", () => {
  const pieces = [
    ...':=,/[]{}"*%+',
    "0.1",
    "1e999",
    "-1",
    "a",
    "b",
    "null",
    "level",
    "levels",
    "matrix",
    "map",
    "groups",
    "k",
    "__proto__",
  ];
  const tails = fc.array(fc.constantFrom(...pieces), { maxLength: 9 }).map((items) => items.join(""));
  const heads = fc.constantFrom(
    "nar:",
    "nar:matrix=",
    "nar-ratio:0.1:ratio=",
    "mulc_udir_ln:0.1:map=",
    "sym_hie_ln:0.1:groups=",
    "opes_idu_ln:open=",
    "",
  );
  const property = (head, tail) => {
    try {
      corrupt("batch", parseNoise(head + tail), clean, 1);
    } catch (error) {
      expect(error.name, error.stack).toBe("InputError");
    }
  };
  fc.assert(fc.property(heads, tails, property), { seed: 4, numRuns: 2000 });
});
