//! Whether a request gets from its caller, through the gateway and Knative, to the container.

// What several of them share.
mod front_unserved;
mod certificate_unfit;
mod issuer_unfit;
mod plugin_lacks;
mod gateway_missing;
mod address_unserved;
mod mesh_policy;
mod network_policy;
mod hops;
