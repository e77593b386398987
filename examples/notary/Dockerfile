ARG BASE_IMAGE=alpine:3
FROM ${BASE_IMAGE}
RUN command -v curl && command -v jq || apk add --no-cache curl jq
# A contract runs as this user, who must be able to read it whatever the umask was.
COPY --chown=65534:65534 contract.sh /
CMD ["sh", "/contract.sh"]
