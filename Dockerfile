# The image of the services: one static program and the certificates that it trusts.
ARG GO_IMAGE=golang:1.26
FROM ${GO_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN mkdir -p /out/copier && CGO_ENABLED=0 go build -trimpath -ldflags "-s -w" -o /out/indenture ./cmd/indenture

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/indenture /bin/indenture
# A new volume takes its owner from here, so that the copier can make its keys in it.
COPY --from=build --chown=65534:65534 /out/copier /copier
USER 65534:65534
ENTRYPOINT ["/bin/indenture"]
