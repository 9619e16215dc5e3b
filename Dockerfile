# scripts/build-image makes the same file system without a container engine.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked \
    && scripts/stage-rootfs /rootfs target/release/runtime-component-operator \
    && scripts/lib/add-notices /rootfs target/release/runtime-component-operator

FROM scratch
COPY --from=build /rootfs /
ENV PATH=/usr/local/bin
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/runtime-component-operator"]
