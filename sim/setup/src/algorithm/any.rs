//! An algorithm's parameters with their type erased.

use std::any::Any;
use std::fmt::Debug;
use std::ops::Deref;
use std::sync::Arc;

use weir_model::nic::{AlgorithmSettings, NotificationSettings, QpSettings};
use weir_model::switch;
use weir_routing::NodeId;

use super::law::Instance;
use super::{Algorithm, Law, Network, Path, ReceiverAgent, ReceiverSite, SwitchAgent, SwitchSite, Totals, Traits};
use crate::Framing;

/// An algorithm in a setup.
#[derive(Clone, Debug)]
pub struct AnyAlgorithm {
    /// What it was added as.
    pub name: String,
    /// Its constants.
    pub traits: Traits,
    parameters: Arc<dyn DynAlgorithm>,
}

impl AnyAlgorithm {
    /// An algorithm with its parameters, under a name.
    pub fn new<A: Algorithm>(name: impl Into<String>, algorithm: A) -> Self {
        Self { name: name.into(), traits: algorithm.traits(), parameters: Arc::new(Erased(algorithm)) }
    }

    /// The same after [`Algorithm::prepare`].
    pub fn prepared(&self, network: &Network) -> Result<Self, String> {
        Ok(Self { parameters: self.parameters.prepare(network)?, ..self.clone() })
    }
}

impl Deref for AnyAlgorithm {
    type Target = dyn DynAlgorithm;

    fn deref(&self) -> &Self::Target {
        &*self.parameters
    }
}

/// The methods of an [`Algorithm`] that name none of its types.
#[allow(missing_docs, reason = "the trait describes them")]
pub trait DynAlgorithm: Debug + Send + Sync {
    /// The parameters themselves.
    fn as_any(&self) -> &dyn Any;
    /// Its hooks and their state, as the law of this `number` in a fabric of so many connections and ports.
    fn law(&self, number: usize, connections: usize, ports: usize) -> Box<dyn Law>;
    fn check(&self) -> Result<(), String>;
    fn prepare(&self, network: &Network) -> Result<Arc<dyn DynAlgorithm>, String>;
    fn advice(&self, network: &Network) -> Vec<String>;
    fn parameters(&self, path: &Path) -> Vec<(&'static str, String)>;
    fn header(&self, framing: Framing) -> u16;
    fn notification(&self) -> Option<NotificationSettings>;
    fn switch_agent(&self, site: &SwitchSite) -> Option<Box<dyn SwitchAgent>>;
    fn receiver_agent(&self, site: &ReceiverSite) -> Option<Box<dyn ReceiverAgent>>;
    fn program_nic(&self, site: &ReceiverSite, settings: &mut AlgorithmSettings);
    fn program_qp(&self, path: &Path, settings: &mut QpSettings);
    fn program_switch(&self, node: NodeId, settings: &mut switch::Settings);
    fn report(&self, totals: &Totals) -> Vec<(&'static str, String)>;
}

#[derive(Debug)]
struct Erased<A>(A);

impl<A: Algorithm> DynAlgorithm for Erased<A> {
    fn as_any(&self) -> &dyn Any {
        &self.0
    }

    fn law(&self, number: usize, connections: usize, ports: usize) -> Box<dyn Law> {
        Box::new(Instance::new(self.0.clone(), number, connections, ports))
    }

    fn prepare(&self, network: &Network) -> Result<Arc<dyn DynAlgorithm>, String> {
        let mut algorithm = self.0.clone();
        algorithm.prepare(network)?;
        Ok(Arc::new(Self(algorithm)))
    }

    fn check(&self) -> Result<(), String> {
        self.0.check()
    }

    fn advice(&self, network: &Network) -> Vec<String> {
        self.0.advice(network)
    }

    fn parameters(&self, path: &Path) -> Vec<(&'static str, String)> {
        self.0.parameters(path)
    }

    fn header(&self, framing: Framing) -> u16 {
        self.0.header(framing)
    }

    fn notification(&self) -> Option<NotificationSettings> {
        self.0.notification()
    }

    fn switch_agent(&self, site: &SwitchSite) -> Option<Box<dyn SwitchAgent>> {
        self.0.switch_agent(site)
    }

    fn receiver_agent(&self, site: &ReceiverSite) -> Option<Box<dyn ReceiverAgent>> {
        self.0.receiver_agent(site)
    }

    fn program_nic(&self, site: &ReceiverSite, settings: &mut AlgorithmSettings) {
        self.0.program_nic(site, settings);
    }

    fn program_qp(&self, path: &Path, settings: &mut QpSettings) {
        self.0.program_qp(path, settings);
    }

    fn program_switch(&self, node: NodeId, settings: &mut switch::Settings) {
        self.0.program_switch(node, settings);
    }

    fn report(&self, totals: &Totals) -> Vec<(&'static str, String)> {
        self.0.report(totals)
    }
}
