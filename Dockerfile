FROM node:24-slim AS build
WORKDIR /opt/legion
COPY package.json package-lock.json .npmrc tsconfig.json ./
RUN npm ci --ignore-scripts
COPY action action
COPY app app
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:24-slim
WORKDIR /opt/legion
COPY --from=build /opt/legion/package.json ./
COPY --from=build /opt/legion/node_modules node_modules
COPY --from=build /opt/legion/dist dist
COPY app/cli/legion.js app/cli/
COPY skills skills
RUN mkdir /data && chown node:node /data && ln -s /opt/legion/app/cli/legion.js /usr/local/bin/legion
USER node
ENV HOST=0.0.0.0 LEGION_DATA_DIR=/data NODE_ENV=production
VOLUME /data
EXPOSE 3000
HEALTHCHECK CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT ?? 3000}/healthz`).then((answer) => process.exit(answer.ok ? 0 : 1))"]
ENTRYPOINT ["node", "app/cli/legion.js"]
CMD ["serve"]
