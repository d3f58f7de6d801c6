FROM node:26-slim AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY src src
RUN npm run build
# ONNX Runtime is large, and only pools with imported ONNX members need it: --build-arg ONNX=true.
ARG ONNX=false
RUN if [ "$ONNX" = true ]; then npm pkg delete devDependencies peerDependenciesMeta; fi
RUN npm prune --omit=dev --ignore-scripts

FROM node:26-slim
WORKDIR /app
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY package.json ./
COPY schemas schemas
COPY demo demo
RUN chmod +x dist/cli/main.js && ln -s /app/dist/cli/main.js /usr/local/bin/labelsieve && install -d -o 1000 -g 1000 /data
# By number, so that Kubernetes can check runAsNonRoot. It is the base image's user "node".
USER 1000:1000
WORKDIR /data
ENV NODE_ENV=production LABELSIEVE_METRICS_HOST=0.0.0.0
EXPOSE 9464
ENTRYPOINT ["labelsieve"]
CMD ["run"]
