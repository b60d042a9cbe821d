display_information:
  name: twosource
  description: Researches a question and checks each claim against its sources.
features:
  agent_view:
    agent_description: >-
      Ask a question. I search the web, read the pages, check each claim against their own words,
      and answer with sources.
    suggested_prompts:
      - title: Research a question
        message: How long do heat pumps last?
      - title: Fact-check a claim
        message: "check: The Eiffel Tower is 330 m tall"
      - title: Plan a full report
        message: "deep: Are heat pumps worth it in old houses?"
      - title: See what else I do
        message: help
  app_home:
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  bot_user:
    display_name: twosource
    always_online: true
  shortcuts:
    - name: Fact-check
      type: message
      callback_id: fact_check
      description: Check this message's claims against sources
  slash_commands:
    - command: /research
      description: Get a checked answer with sources
      usage_hint: How long do heat pumps last?
      should_escape: true
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - assistant:write
      - channels:history
      - channels:read
      - chat:write
      - commands
      - files:read
      - files:write
      - groups:history
      - groups:read
      - im:history
      - im:write
      - mpim:history
      - reactions:read
      - reactions:write
      - users:read
settings:
  event_subscriptions:
    bot_events:
      - agent_session_stopped
      - app_home_opened
      - app_mention
      - member_joined_channel
      - message.channels
      - message.groups
      - message.im
      - message.mpim
      - reaction_added
  interactivity:
    is_enabled: true
  socket_mode_enabled: true
