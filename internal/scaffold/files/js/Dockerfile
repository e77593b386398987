ARG BASE_IMAGE=node:22-slim
FROM ${BASE_IMAGE}
WORKDIR /contract
COPY . .
CMD ["node", "main.js"]
