//! `kn-usher serve`: puts the parts together, and takes them apart on a signal.

mod args;
mod drop_in;
mod environment;
mod reload;
mod signals;

use std::collections::BTreeSet;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use futures::future::join_all;
use kube::Client;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

pub use args::Args;

use self::args::{CertificateFlags, Choice};
use self::drop_in::DropIn;
use self::environment::{DEFAULT_PORT, Environment};
use crate::cluster::ca_publisher::CaPublisher;
use crate::cluster::cert_rotator::{CertRotator, OUR_LAYOUT, STOCK_LAYOUT};
use crate::cluster::certificate::{Issued, Served, folder};
use crate::cluster::reconcile::{self, Reconciler};
use crate::cluster::telemetry;
use crate::cluster::{self, Cache, client};
use crate::controllers::registration::Registration;
use crate::finding::Level;
use crate::knative::Kind;
use crate::rules::guards::{Guard, Selector};
use crate::sources;
use crate::webhook::{self, Drain, TlsOptions, Webhook};
use crate::world::World;

/// For the watches and the reconcilers. One can renew a Lease while the other decodes a long list.
const MAX_THREADS: usize = 2;

pub fn run(args: &Args) -> Result<ExitCode> {
    telemetry::logs::start(args.log_format, args.log_level);
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build()?;
    let outcome = runtime.block_on(serve(args, &Environment::read()?));
    runtime.shutdown_background();
    telemetry::logs::flush();
    outcome.map(|()| ExitCode::SUCCESS)
}

async fn serve(args: &Args, environment: &Environment) -> Result<()> {
    let (terminate, interrupt) = signals::terminate_and_interrupt()?;
    let cache = Arc::new(first_cache(args, environment)?);
    reload::start(&args.policy, &cache).context("cannot use --policy")?;
    let client = connect(args, environment)?;
    let reconcilers = reconcilers(args, environment, client.is_some())?;
    let namespace = args.namespace.as_deref().or(client.as_ref().map(Client::default_namespace)).unwrap_or_default();
    let trust = trust(&args.certificate, environment, client.as_ref(), namespace, &cache)?;
    let folder = args.certificate.cert_dir.as_deref().unwrap_or(Path::new("certs"));
    let shows_example = trust.is_none() && !environment.in_pod;
    let certificate = certificate(trust, folder, &cache)?;
    let tls = environment.drop_in.as_ref().map_or(&TlsOptions::default(), |stock| &stock.tls).config(certificate)?;
    let listener = listen(args, environment).await?;
    if let Some(stock) = &environment.drop_in {
        // Admissions must go on even if this port cannot be had.
        if let Err(error) = serve_metrics(stock, environment, &cache).await {
            tracing::warn!("metrics are on the HTTPS port alone: {error:#}");
        }
    }

    if let (Some(client), Some(folder)) = (&client, &args.certificate.cert_dir) {
        for crd in args.certificate.conversion_crd.iter().cloned() {
            let (client, folder, service) = (client.clone(), folder.clone(), args.certificate.service.clone());
            tokio::spawn(CaPublisher { client, folder, service, namespace: namespace.into(), crd }.run(cache.clone()));
        }
    }

    let (stop, mut working) = (CancellationToken::new(), Vec::new());
    if let Some(client) = &client {
        cluster::informers::follow(client, &cache, &kinds_read(args, &reconcilers, environment));
        let options = reconcile::Options {
            client: client.clone(),
            cache: cache.clone(),
            host: environment.host.clone(),
            namespace: namespace.to_owned(),
            take_over: args.take_over,
            grace: args.grace.try_into()?,
        };
        working
            .extend(reconcilers.iter().map(|reconciler| tokio::spawn(reconciler.run(options.clone(), stop.clone()))));
    }

    let (address, drain) = (listener.local_addr()?, Arc::new(Drain::default()));
    let reconcilers = Vec::from_iter(reconcilers.iter().map(|reconciler| reconciler.name())).join(",");
    tracing::info!(%address, version = env!("CARGO_PKG_VERSION"), cluster = client.is_some(), reconcilers, "listening");
    if client.is_none() {
        cluster::settings::report_release(&cache);
    }
    if shows_example {
        super::print(example(folder, address)?)?;
    }
    let webhook = Webhook::new(cache, client, drain.clone())?;
    let shutdown = async {
        terminate.await;
        tracing::info!("draining");
        stop.cancel();
        drain.run(args.drain).await;
    };
    let outcome = tokio::select! {
        failure = webhook::serve(listener, tls, webhook) => failure,
        () = shutdown => Ok(()),
        _ = interrupt => Ok(()),
    };
    stop.cancel();
    join_all(working).await;
    outcome
}

fn first_cache(args: &Args, environment: &Environment) -> Result<Cache> {
    let namespace = args.knative_namespace.as_deref().or(environment.system_namespace.as_deref());
    let mut world = World::new(namespace.unwrap_or("knative-serving"), args.release.knative_version);
    if let Some(domain) =
        args.cluster_domain.clone().filter(|domain| !domain.is_empty()).or_else(|| environment.cluster_domain())
    {
        Arc::make_mut(&mut world.settings).cluster_domain = domain.into();
    }
    let given = sources::load(&args.config, |_| true);
    given.and_then(|given| sources::configure(&mut world, &given)).context("cannot use --config")?;
    Ok(Cache::new(world, args.policy.flags.policy()))
}

fn connect(args: &Args, environment: &Environment) -> Result<Option<Client>> {
    match &args.kubeconfig {
        Some(file) => client::find(Some(file), None).map(Some),
        None => environment.in_pod.then(client::from_service_account).transpose(),
    }
}

fn reconcilers(args: &Args, environment: &Environment, has_cluster: bool) -> Result<BTreeSet<Reconciler>> {
    let mut chosen: BTreeSet<_> = args.reconcilers.iter().filter_map(|choice| choice.reconciler()).collect();
    ensure!(
        chosen.is_empty() || !args.reconcilers.contains(&Choice::None),
        "--reconcilers has both none and a reconciler. Give one or the other"
    );
    ensure!(chosen.is_empty() || has_cluster, "reconcilers need a cluster. Give --kubeconfig");
    if args.reconcilers.is_empty() && has_cluster && environment.drop_in.is_none() {
        chosen.insert(Reconciler::Health);
    }
    Ok(chosen)
}

/// The kinds to watch.
fn kinds_read(args: &Args, reconcilers: &BTreeSet<Reconciler>, environment: &Environment) -> BTreeSet<Kind> {
    let (mut policy, mut kinds) = (args.policy.flags.policy(), BTreeSet::new());
    if args.policy.file.is_some() {
        // The file may come to turn on any rule, and to select namespaces by their labels.
        policy.levels = Guard::all().map(|guard| (Selector::Id(guard.id), Level::Warn)).collect();
        kinds.insert(Kind::Namespace);
    }
    // Knative's own registrations never call the guards.
    let by_guards = environment.drop_in.is_none().then(|| policy.kinds_read_at_admission());
    kinds.extend(reconcilers.iter().map(|reconciler| reconciler.kinds_read(&policy)).chain(by_guards).flatten());
    kinds
}

/// `None` where the certificate comes from a folder. A developer's `--kubeconfig` alone never rewrites a `caBundle`.
fn trust(
    args: &CertificateFlags,
    environment: &Environment,
    client: Option<&Client>,
    namespace: &str,
    cache: &Cache,
) -> Result<Option<CertRotator>> {
    ensure!(args.cert_secret.is_none() || client.is_some(), "--cert-secret needs a cluster. Give --kubeconfig");
    let wants_secret = args.cert_secret.is_some() || environment.in_pod || environment.drop_in.is_some();
    let Some(client) = client.filter(|_| wants_secret && args.cert_dir.is_none()) else { return Ok(None) };
    let (namespace, secret, layout, service) = match &environment.drop_in {
        Some(stock) => (&*cache.knative_namespace, "webhook-certs", STOCK_LAYOUT, &stock.service),
        None => (namespace, "kn-usher-certs", OUR_LAYOUT, &args.service),
    };
    let mut registrations = match environment.drop_in {
        Some(_) => Registration::stocks().to_vec(),
        None => Registration::ours(&args.webhook_configuration).to_vec(),
    };
    registrations.extend(args.conversion_crd.iter().map(|crd| Registration::conversion(crd)));
    let secret = args.cert_secret.as_deref().unwrap_or(secret).to_owned();
    let (client, namespace, service, lifetime) =
        (client.clone(), namespace.to_owned(), service.clone(), args.cert_lifetime);
    let namespace_ownership = environment.drop_in.as_ref().is_some_and(|stock| stock.namespace_ownership);
    Ok(Some(CertRotator { client, namespace, secret, layout, service, lifetime, registrations, namespace_ownership }))
}

fn certificate(trust: Option<CertRotator>, folder: &Path, cache: &Arc<Cache>) -> Result<Arc<Served>> {
    let pair = match &trust {
        // Only for the kubelet's probes, until the Secret is read.
        Some(trust) => Issued::new(&trust.names(cache), trust.lifetime)?.pair()?,
        None => folder::open(folder)?,
    };
    let served = Arc::new(Served::new(&pair, cache.metrics.certificate_expiry.clone()));
    match trust {
        Some(trust) => trust.start(cache.clone(), served.clone()),
        None => drop(tokio::spawn(folder::follow(folder.to_owned(), pair, served.clone()))),
    }
    Ok(served)
}

async fn listen(args: &Args, environment: &Environment) -> Result<TcpListener> {
    let port = environment.drop_in.as_ref().map_or(DEFAULT_PORT, |stock| stock.port);
    let bound = match &args.listen {
        Some(address) => TcpListener::bind(address).await,
        None => bind(port, environment).await,
    };
    let address = args.listen.clone().unwrap_or(format!("port {port}"));
    bound.with_context(|| format!("cannot listen on {address}. Choose an address with --listen HOST:PORT"))
}

/// Every interface in a Pod, and else loopback.
async fn bind(port: u16, environment: &Environment) -> io::Result<TcpListener> {
    if !environment.in_pod {
        return TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
    }
    // The first takes both families, where the node has IPv6 at all.
    let everywhere: [SocketAddr; 2] = [(Ipv6Addr::UNSPECIFIED, port).into(), (Ipv4Addr::UNSPECIFIED, port).into()];
    TcpListener::bind(&everywhere[..]).await
}

/// Where Knative's Service points its scrapers.
async fn serve_metrics(stock: &DropIn, environment: &Environment, cache: &Arc<Cache>) -> Result<()> {
    let port = stock.metrics_port.context("METRICS_PROMETHEUS_TLS_CERT forbids a port without TLS")?;
    let listener = match &stock.metrics_host {
        Some(host) => TcpListener::bind((&**host, port)).await,
        None => bind(port, environment).await,
    };
    let listener = listener.with_context(|| format!("cannot use port {port}. Set METRICS_PROMETHEUS_PORT"))?;
    tracing::info!(address = %listener.local_addr()?, "serving metrics over HTTP");
    tokio::spawn(webhook::serve_metrics(listener, cache.clone()));
    Ok(())
}

fn example(folder: &Path, address: SocketAddr) -> Result<String> {
    let authority = folder.join(folder::AUTHORITY).display().to_string();
    let host =
        if address.ip().is_unspecified() { format!("localhost:{}", address.port()) } else { address.to_string() };
    let url = format!("https://{host}/validate");
    let curl = shlex::try_join(["curl", "--cacert", &authority, "-d", "@samples/retired-visibility.json", &url])?;
    Ok(format!("\nFor a first verdict, run this in the checkout:\n\n  {curl}\n\n"))
}
