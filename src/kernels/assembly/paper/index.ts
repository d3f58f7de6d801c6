export * from "./backpropagation";
export * from "./forest";
export * from "./nearest";
export * from "./ranks";
export * from "./smo";
