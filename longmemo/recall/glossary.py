"""The vocabulary of software work: each line holds the words for one thing, in English and Chinese.

It lets a query reach a memory in the other language, or one that abbreviates, when there is no model.
A phrase is joined by underscores. A word with several senses is on several lines.
"""

GLOSSARY = """
 database db 数据库 资料库 数据源
 postgresql postgres pg psql
 mongodb mongo
 mysql mariadb
 elasticsearch es opensearch
 kubernetes k8s
 terraform tf
 zookeeper zk
 javascript js
 typescript ts
 python py
 docker dockerfile
 table 数据表 建表 表格 张表
 column field 字段
 index 索引
 query 查询
 transaction 事务
 migration migrate 迁移
 schema 表结构
 primary_key 主键
 foreign_key 外键
 backup 备份
 restore recover recovery 恢复 还原
 snapshot 快照
 replica replication 副本 从库 复制
 primary master 主库 主节点
 shard 分片 分库 分表
 partition 分区
 cache 缓存 快取
 queue mq 队列
 message 消息
 storage store 存储
 persist persistent 持久化
 disk volume drive 磁盘 硬盘
 mount 挂载
 memory ram 内存 记忆体
 heap 堆内存
 cpu processor 处理器
 directory folder dir 目录 文件夹
 path 路径
 file 文件 档案
 attachment 附件
 upload 上传
 download fetch 下载
 archive tarball 归档 压缩包
 compress compression 压缩
 server 服务器 服务端 伺服器
 machine host box node vm instance 机器 主机 节点 实例 虚拟机
 cluster 集群
 container 容器
 image 镜像
 image picture photo pic 图片 照片
 cloud 云上 上云 云服务 云端
 region 区域 地域
 availability_zone az 可用区
 datacenter 机房 数据中心
 infrastructure infra 基础设施
 environment env 环境
 production prod 生产 线上
 staging 预发
 development dev 开发
 local 本地 本机
 remote 远程
 offline 离线 断网
 online 在线
 deploy deployment 部署 上线 布署
 release publish ship 发布 发版
 rollback revert 回滚 回退
 rollout rolling 滚动
 canary 灰度 金丝雀
 upgrade 升级
 downgrade 降级
 update 更新
 install installation 安装
 uninstall 卸载
 provision 供给 开通
 bootstrap initialize init setup 初始化 引导
 start boot launch startup 启动
 restart reboot 重启
 stop shutdown 停止 停机
 scale scaling 扩容 缩容 伸缩
 autoscaling asg 伸缩组 自动伸缩
 capacity 容量
 high_availability ha 高可用
 failover 故障转移 主备
 switch cutover 切换
 load_balancer lb 负载均衡
 proxy 代理
 gateway 网关
 route routing 路由
 forward 转发
 redirect 重定向 跳转
 traffic 流量
 network 网络 网路
 subnet cidr ip_range 子网 网段
 firewall security_group 防火墙 安全组
 ingress inbound 入站
 egress outbound 出站
 port 端口
 listener listen 监听
 address 地址
 domain dns hostname 域名 主机名
 url link 链接 网址
 protocol 协议
 connection connect 连接
 reconnect 重连
 request 请求
 response 响应
 header 请求头
 timeout 超时
 retry 重试
 rate_limit throttle 限流
 circuit_breaker 熔断
 idempotent idempotency 幂等
 stream streaming 流式
 push 推送 下发
 pull 拉取
 poll polling 轮询
 subscribe subscription 订阅
 callback webhook 回调
 event 事件
 sync synchronize synchronous 同步
 async asynchronous 异步
 concurrency concurrent parallel 并发 并行
 thread 线程
 process 进程
 daemon 守护进程 常驻
 lock mutex 加锁 互斥
 deadlock 死锁
 schedule scheduler cron 调度 定时
 task job 任务 作业
 batch bulk 批量
 pipeline 流水线 管道
 workflow 工作流
 ci continuous_integration 持续集成
 build compile 构建 编译
 artifact artefact 制品 产物
 binary executable 二进制 可执行
 package pack bundle 打包 软件包 安装包
 dependency dep 依赖
 library lib 类库 第三方库
 framework 框架
 plugin extension 插件 扩展
 module 模块 模组
 component 组件 元件
 service 服务
 microservice 微服务
 monolith 单体
 application app 应用
 architecture 架构
 control_plane 控制面
 data_plane 数据面
 runtime 运行时
 engine 引擎
 standalone 单机
 distributed 分布式
 embedded 嵌入式 内嵌
 managed hosted 托管
 self_hosted 自建
 platform 平台
 operating_system os 操作系统
 kernel 内核
 client 客户端
 frontend 前端
 backend 后端
 api interface endpoint 接口 端点
 cli command_line 命令行
 command 命令
 terminal shell 终端
 script 脚本
 hook 钩子
 template 模板
 render 渲染
 configuration config setting 配置 设置 设定
 parameter param argument arg 参数
 option flag 选项
 feature_flag toggle 开关
 variable var 变量
 constant 常量
 default 默认 缺省
 override 覆盖
 priority precedence 优先级
 function method 函数 方法
 object 对象
 type 类型
 string 字符串
 array list 数组 列表
 integer int 整数
 float 浮点
 decimal 小数
 enum 枚举
 generic 泛型
 pointer 指针
 inherit inheritance 继承
 abstraction abstract 抽象
 nested nest 嵌套
 loop 循环
 recursion recursive 递归
 regex regexp 正则
 algorithm 算法
 sort order 排序 顺序
 ordinal 序号
 filter 过滤 筛选
 search 搜索 检索
 pagination paginate 分页
 cursor 游标
 parse parser 解析
 serialize serialization 序列化
 encoding encode 编码
 format formatter 格式
 validate validation verify 校验 验证
 constraint restriction 约束 限制
 rule 规则
 policy strategy 策略
 specification spec 规格
 convention standard 规范 约定 标准
 naming name 命名 名字 名称
 terminology term 术语
 prefix 前缀
 suffix 后缀
 namespace 命名空间
 label tag 标签
 alias abbreviation 别名 缩写 简写
 identifier id 标识
 metadata 元数据
 version 版本
 compatibility compatible 兼容
 deprecate deprecated 废弃 弃用
 legacy 遗留
 immutable 不可变
 state status 状态
 reconcile reconciliation 调和 对账
 resource 资源
 duplicate deduplicate dedupe 重复 去重
 reuse reusable 复用
 share shared 共享
 reference 引用
 import 导入
 export 导出
 generate generator 生成
 delete remove 删除 移除
 merge combine 合并
 split separate 拆分 分离
 replace 替换 取代
 refactor 重构
 repository repo 仓库 代码库
 branch 分支
 commit 提交
 rebase 变基
 conflict 冲突
 pull_request pr merge_request 合并请求
 review 评审 审查
 changelog 变更日志 更新日志
 comment 注释
 documentation doc document 文档
 indent indentation 缩进
 quote 引号
 semicolon 分号
 lint linter 静态检查
 test 测试
 unit_test 单元测试 单测
 end_to_end e2e 端到端
 integration 集成
 coverage 覆盖率
 mock stub 模拟
 assert assertion 断言
 benchmark load_test 压测 基准
 debug 调试
 error exception 错误 异常 报错
 failure fail fault 失败 故障
 bug defect 缺陷
 crash 崩溃 宕机
 hang stuck freeze 卡住 卡死
 leak 泄漏 泄露
 incident outage 事故
 log logging logger 日志
 monitor monitoring 监控
 metric 指标
 alert alarm 告警 报警
 trace tracing 追踪 链路
 health_check healthcheck probe 健康检查 探针 探活
 heartbeat 心跳
 audit 审计
 on_call oncall 值班
 operator ops 运维
 performance perf 性能
 latency delay 延迟
 throughput 吞吐
 optimize optimization 优化
 security secure 安全
 vulnerability 漏洞
 injection 注入
 authentication authenticate auth 认证 鉴权
 authorization authorize auth 授权
 login signin log_in sign_in 登录 登入
 logout 登出 注销
 register signup registration 注册
 session 会话
 token 令牌
 password 密码 口令
 secret credential 密钥 凭据 凭证 机密 密码
 private_key 私钥
 public_key 公钥
 encrypt encryption 加密
 decrypt 解密
 hash digest checksum 哈希 摘要 校验和
 signature sign 签名 验签
 certificate cert 证书
 tls ssl https
 trust 信任 可信
 permission privilege 权限
 role 角色
 access 访问
 readonly read_only 只读
 admin administrator 管理员
 account 账号 账户 帐号
 user 用户 使用者
 identity 身份
 tenant 租户
 approve approval 批准 审批
 reject deny refuse 拒绝
 pending 待定 待批准 待处理
 allowlist whitelist 白名单
 blocklist blacklist 黑名单
 captcha 验证码
 isolate isolation 隔离
 sandbox 沙箱
 privacy 隐私
 redact mask 脱敏
 compliance compliant 合规
 license licence 许可证
 open_source 开源
 public external 公开 公网 对外 外部
 private internal 私有 内网 内部
 expire expiry expiration ttl 过期 到期
 renew 续期
 rotate rotation 轮换
 retention retain 保留
 quota 配额
 ui user_interface webui console 界面 控制台
 page 页面
 homepage 首页
 website site 网站 站点
 browser 浏览器
 mobile phone 移动端 手机
 desktop 桌面
 button 按钮
 form 表单
 modal dialog popup 弹窗 对话框
 menu 菜单
 navigation navbar 导航
 layout 布局
 style css stylesheet 样式
 theme 主题
 dark_mode 深色 暗色
 color colour 颜色
 font 字体
 icon 图标
 animation 动画
 responsive 响应式
 accessibility a11y 无障碍
 chart 图表
 dashboard 仪表盘 看板
 report 报表 报告
 static 静态
 internationalization i18n localization 国际化 本地化 多语言
 translate translation 翻译
 language 语言
 chinese 中文
 english 英文 英语
 timezone time_zone 时区
 timestamp 时间戳
 date 日期
 deadline due 截止 期限
 milestone 里程碑
 requirement 需求
 meeting 会议 开会
 owner maintainer 负责人
 team 团队
 customer 客户
 vendor supplier 供应商
 payment pay 支付 付款
 refund 退款
 billing bill 计费 账单
 invoice 发票
 checkout 结账 结算
 order 订单
 cart 购物车
 product 商品 产品
 inventory stock 库存
 price pricing 价格 定价
 discount coupon 折扣 优惠券
 currency 货币 币种
 money amount 金额
 dollar usd 美元
 tax 税率 税费
 cost 成本 费用
 budget 预算
 email mail 邮件 邮箱
 sms 短信
 notification notify 通知
 analytics 埋点 统计
 model 模型
 train training 训练
 inference 推理
 dataset 数据集
 vector embedding 向量
 prompt 提示词
 agent 智能体
 data 数据 资料
 record 记录
 video 视频
 audio 音频
 editor 编辑器
 automatic automate 自动
 manual 手动 手工
 group 分组
 limit 上限
 incremental delta 增量
 atomic 原子
 consistency consistent 一致
 stable 稳定
 custom 自定义
 global 全局
 temporary temp 临时
 official 官方
 third_party 第三方
 membership 会员
 points loyalty 积分
 balance 余额
 wallet 钱包
 cancel cancellation 取消
 shipping delivery 物流 配送 发货
 purchase buy 购买 下单
 receipt 收据
 contract 合同
 employee staff 员工
 guest visitor anonymous 访客 游客 匿名
 avatar 头像
 username 用户名
 phone_number 手机号 电话
 wechat 微信
 mini_program 小程序
 android 安卓
 map 地图
 location geolocation 定位
 calendar 日历
 spreadsheet excel 电子表格
 thumbnail 缩略图
 watermark 水印
 draft 草稿
 preview 预览
 demo 演示
 prototype 原型
 feedback 反馈
 recommendation 推荐
 ticket 工单
 monday 周一 星期一
 tuesday 周二 星期二
 wednesday 周三 星期三
 thursday 周四 星期四
 friday 周五 星期五
 saturday 周六 星期六
 sunday 周日 星期天
 holiday 节假日 假期
 cors cross_origin 跨域
 middleware 中间件
 decorator annotation 装饰器 注解
 coroutine goroutine 协程
 singleton 单例
 controller 控制器
 adapter 适配器
 driver 驱动
 pool 连接池 线程池
 buffer 缓冲
 garbage_collection gc 垃圾回收
 null nil 空值 空指针
 overflow 溢出
 precision rounding 精度 舍入
 random 随机
 unique 唯一
 soft_delete 软删除 逻辑删除
 optimistic 乐观
 race_condition 竞态
 consumer 消费者
 producer 生产者
 broadcast 广播
 topology 拓扑
 bandwidth 带宽
 frequency interval 频率 间隔
 threshold 阈值
 fallback 降级 兜底
 patch hotfix 补丁 热修复
 regression 回归
 flaky 不稳定 偶发
 fixture 夹具
 scaffold boilerplate 脚手架
 toolchain 工具链
 cross_platform 跨平台
 lazy_load 懒加载
 sidebar 侧边栏
 scroll 滚动条
 charset 字符集
 mojibake garbled 乱码
 camelcase 驼峰
 snake_case underscore 下划线
 stored_procedure 存储过程
 view 视图
 trigger 触发器
 aggregate aggregation 聚合
 warehouse 数仓 数据仓库
 lineage 血缘
 backfill 回填 补数
 realtime real_time 实时
 sampling 采样 抽样
 experiment ab_test 实验
 evaluation eval 评测 评估
 accuracy 准确率
 fine_tune finetune 微调
 llm 大模型
 gpu vram 显卡 显存
 checkpoint 检查点
 ranking rerank 重排 排名
 tokenizer segmentation 分词
 knowledge_base 知识库
 crawler scraper scrape 爬虫 抓取
 context 上下文
 state_machine 状态机
 lifecycle 生命周期
 entity 实体
 layer layered 分层
 boundary 边界
 coupling decouple 耦合 解耦
 facade wrapper 封装 门面
 factory 工厂
 interceptor 拦截器
 handler 处理器
 reflection 反射
 macro 宏定义
 compiler 编译器
 stack_trace traceback stacktrace 堆栈
 error_code 错误码
 status_code 状态码
 exit_code 退出码
 payload 载荷 请求体
 contract 契约
 breaking_change 破坏性 不兼容
 backoff 退避
 backpressure 背压
 dead_letter dlq 死信
 replay 重放 回放
 compensation saga 补偿
 discovery 服务发现 注册中心
 election 选主 选举
 consensus 共识
 lease 租约
 graceful 优雅
 warmup prewarm 预热
 evict eviction 淘汰 驱逐
 invalidate invalidation 失效
 cleanup purge prune 清理 清除
 chunk 分块 切片
 resumable resume 续传
 workspace 工作区
 monorepo 单仓
 submodule 子模块
 lockfile 锁文件
 hot_reload 热更新 热加载
 telemetry 遥测
 observability 可观测
 organization organisation org 组织
 department 部门
 invite invitation 邀请
 consent opt_in 同意
 pii personal_data 个人信息 敏感信息
 anonymize pseudonymize 匿名化
 sso single_sign 单点登录
 mfa 2fa two_factor otp 双因素 二次验证
 revoke revocation 吊销
 ban 封禁 拉黑
 moderation moderate 审核
 fraud 风控 欺诈
 sanitize escape 转义
 copyright attribution 版权
 rich_text wysiwyg 富文本
 dropdown 下拉
 checkbox 复选框
 tooltip 提示框
 placeholder 占位
 spinner skeleton 骨架屏
 drag 拖拽 拖动
 gesture swipe 手势 滑动
 hotkey shortcut 快捷键
 clipboard 剪贴板
 canvas 画布
 screenshot 截图
 screen_reader 读屏
 debounce 防抖
 deep_link deeplink 深链
 ssr server_side 服务端渲染
 native 原生
 app_store 应用商店
 camera 相机 摄像头
 bluetooth ble 蓝牙
 battery 电池 耗电 电量
 device 设备
 sensor 传感器
 firmware 固件
 serial_port uart 串口
 qr_code qrcode 二维码
 coordinate 坐标 经纬度
 voice speech 语音
 sound 声音 音效
 subtitle caption 字幕
 transcode 转码
 chat 聊天
 reminder remind 提醒
 favorite favourite bookmark 收藏
 category 分类 类目
 attribute property 属性
 merchant seller 商家 商户 卖家
 buyer 买家
 promotion campaign 促销
 ledger 账本 台账
 settlement 清算
 booking reservation 预约 预订
 advertisement advertising 广告
 revenue 营收 收入
"""

# Things of one kind, after the words for the kind. A request for one of them bears on a decision for another.
FAMILIES = """
 database db 数据库 : postgresql mysql mariadb sqlite mongodb dynamodb cassandra clickhouse cockroachdb tidb
 orm : prisma sqlalchemy drizzle typeorm sequelize hibernate mybatis gorm
 cache 缓存 : redis memcached valkey
 queue broker 队列 : kafka rabbitmq sqs pulsar rocketmq celery sidekiq
 full_text 全文 : elasticsearch opensearch meilisearch solr algolia typesense
 object_storage bucket 对象存储 : s3 minio gcs oss
 cloud hosting 云服务 云上 : aws gcp azure heroku vercel netlify cloudflare 阿里云 腾讯云
 container 容器 : docker dockerfile podman containerd
 helm kustomize kubernetes
 terraform pulumi cloudformation cdk
 ansible puppet chef saltstack
 load_balancer reverse_proxy 负载均衡 : nginx haproxy traefik caddy envoy elb alb
 ci : jenkins circleci travis github_actions gitlab_ci
 monitoring metric 监控 : prometheus grafana datadog opentelemetry sentry
 frontend 前端 : react vue angular svelte
 redux zustand mobx pinia vuex jotai
 css style 样式 : tailwind sass scss styled_components
 antd mui shadcn chakra element_plus
 bundler : webpack vite rollup esbuild
 package_manager 包管理 : npm pnpm yarn bun
 package_manager 包管理 : pip poetry uv conda pipenv
 unit_test 单元测试 单测 : pytest unittest jest vitest mocha junit rspec
 e2e 端到端 : playwright cypress selenium puppeteer
 lint linter formatter : eslint prettier biome
 lint linter formatter : ruff flake8 pylint isort
 django flask fastapi
 expressjs koa fastify nestjs
 graphql grpc trpc restful
 axios httpx aiohttp
 authentication auth 认证 : oauth jwt saml oidc sso keycloak auth0
 payment 支付 : stripe paypal adyen braintree alipay 支付宝
 migration 迁移 : alembic flyway liquibase
 theme 主题 : dark_mode light_mode 深色 浅色
 timezone time_zone 时区 : utc gmt
 currency 货币 币种 : usd eur cny 人民币
 secret 密钥 : vault kms sops
 rbac abac acl casbin
 nextjs nuxt remix gatsby astro sveltekit
 flutter react_native swiftui jetpack_compose xamarin
 ios iphone ipad
 electron tauri
 lerna nx turborepo
 maven gradle bazel sbt
 cmake meson makefile
 gin fiber beego
 actix axum
 spring_boot quarkus micronaut
 logging logger 日志 : log4j logback slf4j winston pino logrus zerolog structlog loguru serilog
 tracing 链路 : jaeger zipkin skywalking opentelemetry
 validation 校验 : zod yup joi ajv pydantic marshmallow
 dayjs momentjs luxon date_fns
 chart 图表 : echarts d3 recharts highcharts plotly matplotlib
 i18n 国际化 多语言 : i18next gettext lingui crowdin weblate transifex
 rich_text 富文本 : tiptap prosemirror quill ckeditor tinymce
 feature_flag : launchdarkly flagsmith unleash
 analytics 埋点 : mixpanel posthog matomo google_analytics
 email 邮件 : smtp sendgrid mailgun postmark
 push_notification : fcm apns
 websocket sse long_polling
 serialization 序列化 : protobuf avro thrift msgpack flatbuffers
 yaml toml ini hcl
 openapi swagger
 docusaurus mkdocs sphinx vitepress hugo jekyll
 asciidoc markdown restructuredtext
 mermaid plantuml drawio
 license 许可证 : gpl agpl lgpl mpl bsd
 uuid ulid nanoid 雪花
 bcrypt argon2 argon2id scrypt pbkdf2
 localstorage indexeddb sessionstorage asyncstorage
 etcd consul zookeeper nacos
 istio linkerd
 airflow dagster prefect
 warehouse 数仓 : bigquery redshift snowflake clickhouse duckdb
 pandas polars pyspark dask
 pytorch tensorflow jax keras
 embedding 向量 : pgvector milvus qdrant faiss pinecone weaviate
 llm 大模型 : openai anthropic gemini ollama deepseek qwen
 dependabot renovate
"""
