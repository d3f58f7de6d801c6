export * from "./dense";
export * from "./distances";
export * from "./links";
export * from "./panels";
export * from "./paper";
export * from "./tables";
export * from "./trees";
