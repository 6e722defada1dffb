//! Whether a request gets from its caller, through the gateway and Knative, to the container.

mod address_unserved;
mod certificate_unfit;
mod front_unserved;
mod gateway_missing;
mod hops;
mod issuer_unfit;
mod mesh_policy;
mod network_policy;
mod plugin_lacks;
