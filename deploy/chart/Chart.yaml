apiVersion: v2
name: kn-usher
description: An admission webhook that stops the mistakes that Knative Serving accepts in silence
version: 0.2.0
appVersion: 0.2.0
# The webhook configurations use matchConditions. The suffix admits versions such as 1.30.2-gke.1.
kubeVersion: ">=1.30.0-0"
keywords: [knative, webhook, admission]
