from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path

from dashboard.views import (
    api,
    compare,
    connections,
    env,
    errors,
    flows,
    home,
    inspector,
    jobs,
    own_models,
    presets,
    real_run,
    recommend,
    stream,
    workbench,
)

handler400 = errors.bad_request
handler404 = errors.not_found
handler500 = errors.server_error

flow_patterns = [
    path("", workbench.show_workbench, name="workbench"),
    path("call/", inspector.show_call, name="call"),
    path("text/<slug:kind>/<int:index>/", inspector.show_text, name="text"),
    path("recall/", inspector.show_recall, name="recall"),
    path("env/", env.export_env, name="export-env"),
    path("env/import/", env.import_env, name="import-env"),
    path("env/patch/", env.patch_env, name="patch-env"),
    path("compare/", compare.show_comparison, name="compare"),
    path("compare.csv", compare.export_csv, name="compare-csv"),
    path("recommend/", recommend.start_search, name="recommend"),
    path("run/", real_run.start_run, name="real-run"),
    path("preset/", presets.save, name="save-preset"),
    path("rename/", flows.rename, name="rename-flow"),
    path("delete/", flows.delete, name="delete-flow"),
    path("chains/<int:chain_id>/agent/", flows.change_agent, name="change-agent"),
    path("window/", flows.remember_window, name="remember-window"),
    path("adopt/", flows.adopt_summary_size, name="adopt"),
    path("follow/", flows.set_following, name="follow"),
    path("poll/", flows.poll, name="poll"),
]

urlpatterns = [
    path("", home.show_home, name="home"),
    path("upload/", home.upload, name="upload"),
    path("sample/", home.load_sample, name="sample"),
    path("flows/<int:flow_id>/", include(flow_patterns)),
    path("jobs/<int:job_id>/", jobs.show_job, name="job"),
    path("jobs/<int:job_id>/cancel/", jobs.cancel, name="cancel-job"),
    path("jobs/<int:job_id>/picks/<int:pick>/env/", recommend.export_pick, name="export-pick"),
    path("presets/", presets.show_presets, name="presets"),
    path("presets/<int:preset_id>/env/", presets.export, name="export-preset"),
    path("presets/<int:preset_id>/rename/", presets.rename, name="rename-preset"),
    path("presets/<int:preset_id>/delete/", presets.delete, name="delete-preset"),
    path("models/", own_models.show_models, name="models"),
    path("models/read/", own_models.read_server, name="read-server"),
    path("models/new/", own_models.edit, name="new-model"),
    path("models/<int:model_id>/", own_models.edit, name="edit-model"),
    path("models/<int:model_id>/delete/", own_models.delete, name="delete-model"),
    path("tokenizers/", own_models.add_tokenizer, name="add-tokenizer"),
    path(
        "tokenizers/<int:tokenizer_id>/delete/",
        own_models.delete_tokenizer,
        name="delete-tokenizer",
    ),
    path("connections/", connections.connect, name="connect"),
    path("connections/<int:connection_id>/", connections.list_flows, name="connection"),
    path(
        "connections/<int:connection_id>/flows/<int:pentagi_id>/",
        connections.import_flow,
        name="import-flow",
    ),
    path("connections/<int:connection_id>/forget/", connections.forget, name="forget-connection"),
    path("stream/", stream.show_stream, name="stream"),
    path("stream/tokens/<int:token_id>/revoke/", stream.revoke, name="revoke-token"),
    path("login/", LoginView.as_view(template_name="login.html"), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("api/flows/<str:flow_key>", api.flow_resource, name="api-flow"),
    path(
        "api/flows/<str:flow_key>/chains/<str:chain_key>/messages",
        api.append_messages,
        name="api-messages",
    ),
]
