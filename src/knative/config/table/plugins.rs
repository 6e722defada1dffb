//! The keys that the ingress plugins read in a release that we know.

use super::prelude::*;
use super::serving::NEEDS_OTLP;
use super::table;

table! {
    contour: Contour {
        VISIBILITY "visibility": Yaml(CONTOUR_VISIBILITY);
        TLS_SECRET "default-tls-secret": NamespacedName;
        RESPONSE_TIMEOUT "timeout-policy-response": Duration(any()), or_word("infinity"), default("infinity");
        IDLE_TIMEOUT "timeout-policy-idle": Duration(any()), or_word("infinity"), default("infinity");
        CORS "cors-policy": Yaml(CORS_POLICY);
    }

    gateway: Gateway {
        EXTERNAL_GATEWAYS "external-gateways": Yaml(GATEWAYS), or_empty;
        LOCAL_GATEWAYS "local-gateways": Yaml(GATEWAYS), or_empty;
    }

    istio: Istio {
        EXTERNAL_GATEWAYS "external-gateways": Yaml(ISTIO_GATEWAYS), or_empty;
        LOCAL_GATEWAYS "local-gateways": Yaml(ISTIO_GATEWAYS), or_empty;
        NAMED_GATEWAYS "gateway.*": Text, verbatim;
        NAMED_LOCAL_GATEWAYS "local-gateway.*": Text, verbatim;
    }

    kourier: Kourier {
        ACCESS_LOG "enable-service-access-logging": Bool, default("true");
        ACCESS_LOG_TEMPLATE "service-access-log-template": Text, verbatim, since(V1_19);
        PROXY_PROTOCOL "enable-proxy-protocol": Bool, default("false");
        CLUSTER_CERT_SECRET "cluster-cert-secret": Text;
        IDLE_TIMEOUT "stream-idle-timeout": Duration(any()), default("0s");
        TRUSTED_HOPS "trusted-hops-count": Unsigned(BITS_32), default("0");
        USE_REMOTE_ADDRESS "use-remote-address": Bool, default("false");
        CIPHER_SUITES "cipher-suites": List;
        CRYPTOMB "enable-cryptomb": Bool, default("false");
        HIDE_SERVER_HEADER "disable-envoy-server-header": Bool, default("false");
        LISTEN_ADDRESSES "listen-ip-addresses": List, default("0.0.0.0"), since(V1_21);
        CERTS_SECRET "certs-secret-name": Text, since(V1_19);
        CERTS_NAMESPACE "certs-secret-namespace": Text, since(V1_19);

        AUTH_HOST "extauthz-host": Text, verbatim, since(V1_19);
        AUTH_PROTOCOL "extauthz-protocol": Word(&["grpc", "http", "https"]), needs(AUTH_HOST), since(V1_19);
        AUTH_FAILS_OPEN "extauthz-failure-mode-allow": Bool, default("false"), needs(AUTH_HOST), since(V1_19);
        AUTH_MAX_BODY "extauthz-max-request-body-bytes": Unsigned(BITS_32), default("8192"), needs(AUTH_HOST), since(V1_19);
        AUTH_TIMEOUT "extauthz-timeout": Int64(any()), default("2000"), needs(AUTH_HOST), since(V1_19);
        AUTH_PATH_PREFIX "extauthz-path-prefix": Text, needs(AUTH_HOST), since(V1_19);
        AUTH_PACK_AS_BYTES "extauthz-pack-as-bytes": Bool, default("false"), needs(AUTH_HOST), since(V1_19);

        TRACING_ENDPOINT "tracing-endpoint": Text, verbatim, since(V1_21);
        TRACING_PROTOCOL "tracing-protocol":
            Word(&["grpc", "http/protobuf"]), or_empty, default("grpc"), needs(TRACING_ENDPOINT), since(V1_21);
        SAMPLING_RATE "tracing-sampling-rate": Float(FRACTION), or_empty, default("1"), needs(TRACING_ENDPOINT), since(V1_21);
        TRACING_SERVICE "tracing-service-name":
            Text, verbatim, or_empty, default("kourier-knative"), needs(TRACING_ENDPOINT), since(V1_21);
        ZIPKIN_ENDPOINT "tracing-collector-full-endpoint":
            Text, verbatim, until(V1_20), replaced_by(TRACING_ENDPOINT, Never), advice(NEEDS_OTLP);
    }
}
