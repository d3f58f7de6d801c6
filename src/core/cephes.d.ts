/** The package publishes types for its CommonJS build only. Await `compiled` before calling the others. */
declare module "cephes" {
  const cephes: {
    compiled: Promise<void>;
    /** The upper tail of the chi-square distribution. */
    chdtrc(freedom: number, statistic: number): number;
    /** The standard normal distribution function. */
    ndtr(z: number): number;
    /** The inverse of the regularised incomplete beta function. */
    incbi(a: number, b: number, probability: number): number;
  };
  export default cephes;
}
