# Any image with Rust 1.95 or later, a C compiler and a static libc, glibc or musl.
ARG BUILDER=rust:1.95-slim

# scripts/release puts a folder with the finished binary in this stage's place.
FROM ${BUILDER} AS build
WORKDIR /src
COPY . .
# With an explicit target, the flag spares the procedural macros, which cannot be static.
RUN target="$(rustc --print host-tuple)" \
 && RUSTFLAGS="-C target-feature=+crt-static" cargo build --profile dist --locked --target "$target" \
 && cp "target/$target/dist/kn-usher" /kn-usher

FROM scratch
COPY --from=build /kn-usher /kn-usher
USER 65532:65532
EXPOSE 8443
ENTRYPOINT ["/kn-usher"]
# Knative's webhook Deployment gives no arguments.
CMD ["serve"]
