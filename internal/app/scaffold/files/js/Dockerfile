ARG BASE_IMAGE=node:22-slim
FROM ${BASE_IMAGE}
WORKDIR /contract
# A contract runs as this user, who must be able to read it whatever the umask was.
COPY --chown=65534:65534 . .
CMD ["node", "main.js"]
