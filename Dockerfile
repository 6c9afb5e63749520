FROM mambaorg/micromamba:2 AS tools
RUN micromamba install --yes --name base --channel conda-forge kubernetes-helm=4 kustomize=5

FROM node:22-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY scripts scripts
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:22-slim
ENV NODE_ENV=production HOST=0.0.0.0 PORT=3000
WORKDIR /app
COPY --from=tools /opt/conda/bin/helm /opt/conda/bin/kustomize /usr/local/bin/
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY package.json app.yml LICENSE ./
COPY deploy/workflow.yml deploy/
COPY docs/rules docs/rules
# The image's user `node`, by number, so that Kubernetes can tell that it is not root.
USER 1000
EXPOSE 3000
HEALTHCHECK CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT}/ping`).then((r) => process.exit(r.ok ? 0 : 1))"]
ENTRYPOINT ["node", "/app/dist/cli.js"]
CMD ["serve"]
