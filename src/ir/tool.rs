//! Tools, and the powers they confer.

use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

/// What an agent can do. Each MCP server is a power too; [`McpTool`] stands for those.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Deserialize,
    Serialize,
    Display,
    VariantArray,
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Power {
    Read,
    Write,
    Shell,
    Network,
    Dispatch,
    Skill,
}

impl Power {
    /// A shell redirects into a file, and a dispatched agent is not bound by its parent's tools.
    pub fn can_write(self) -> bool {
        matches!(self, Self::Write | Self::Shell | Self::Dispatch)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Tool {
    Builtin(Builtin),
    Mcp(McpTool),
    /// Declared under `extra-tools`, and known by its name alone.
    Extra {
        name: String,
        power: Power,
    },
}

impl Tool {
    pub fn power(&self) -> Option<Power> {
        match self {
            Self::Builtin(builtin) => builtin.power(),
            Self::Mcp(_) => None,
            Self::Extra { power, .. } => Some(*power),
        }
    }

    /// Whether a host's tool with this name and these jobs does what this one stands for.
    pub fn is_done_by(&self, name: &str, jobs: &[Builtin]) -> bool {
        match self {
            Self::Builtin(job) => jobs.contains(job),
            Self::Extra { name: own, .. } => own == name,
            Self::Mcp(_) => false,
        }
    }
}

/// Some MCP tools: one, a server's, or (with no server) all.
///
/// As a call that is asked about, a missing part stands for a tool or a server that nothing names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct McpTool {
    pub server: Option<String>,
    pub tool: Option<String>,
    /// The plugin that bundles the server. Without one it is the end user's own.
    pub plugin: Option<String>,
}

impl McpTool {
    pub const ANY: Self = Self { server: None, tool: None, plugin: None };

    /// All of one server's tools.
    pub fn of_server(server: &str, plugin: Option<&str>) -> Self {
        Self { server: Some(server.to_owned()), tool: None, plugin: plugin.map(str::to_owned) }
    }

    /// `server`, or `server/tool`.
    pub fn name(&self) -> Option<String> {
        let server = self.server.as_ref()?;
        Some(match &self.tool {
            Some(tool) => format!("{server}/{tool}"),
            None => server.clone(),
        })
    }
    pub fn covers(&self, other: &Self) -> bool {
        self.server.is_none() || (self.server == other.server && (self.tool.is_none() || self.tool == other.tool))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Display, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Builtin {
    ReadFile,
    SearchText,
    FindFiles,
    QueryLanguageServer,
    EditFile,
    WriteFile,
    EditNotebook,
    RunShell,
    RunPowershell,
    WatchCommand,
    FetchUrl,
    SearchWeb,
    Dispatch,
    RunWorkflow,
    LoadSkill,
    // The rest confer no power.
    WriteTodos,
    CreateTask,
    GetTask,
    ListTasks,
    UpdateTask,
    StopJob,
    AskUser,
    EnterPlanMode,
    ExitPlanMode,
    SearchTools,
    ListAgents,
    MessageAgent,
    ReportFindings,
    ScheduleWakeup,
    CreateSchedule,
    DeleteSchedule,
    ListSchedules,
    EnterWorktree,
    ExitWorktree,
    ListMcpResources,
    ReadMcpResource,
    PublishArtifact,
    NotifyUser,
    TriggerRemote,
    ReadMcpFolder,
    RefreshMcpTools,
    WaitForMcpServers,
    ReturnStructure,
    MessageUser,
    SendFileToUser,
    ReadNotifications,
    ReadArtifactComments,
    UseArtifactData,
    CheckArtifact,
    SyncDesign,
    UseProject,
    ProposeGoal,
    ShareOnboardingGuide,
    PickOnboardingRole,
    OfferBrowserSetup,
    SendFeedback,
    EndConversation,
    HandBack,
}

impl Builtin {
    pub fn power(self) -> Option<Power> {
        match self {
            Self::ReadFile | Self::SearchText | Self::FindFiles | Self::QueryLanguageServer => Some(Power::Read),
            Self::EditFile | Self::WriteFile | Self::EditNotebook => Some(Power::Write),
            Self::RunShell | Self::RunPowershell | Self::WatchCommand => Some(Power::Shell),
            Self::FetchUrl | Self::SearchWeb => Some(Power::Network),
            Self::Dispatch | Self::RunWorkflow => Some(Power::Dispatch),
            Self::LoadSkill => Some(Power::Skill),
            _ => None,
        }
    }

    /// A lesser-known way to the same power. Whoever denies the main tools of a power means these too.
    pub fn is_sibling(self) -> bool {
        matches!(
            self,
            Self::QueryLanguageServer
                | Self::EditNotebook
                | Self::RunPowershell
                | Self::WatchCommand
                | Self::RunWorkflow
        )
    }

    pub fn main_tools(power: Power) -> impl Iterator<Item = Self> {
        Self::VARIANTS.iter().copied().filter(move |tool| tool.power() == Some(power) && !tool.is_sibling())
    }
}
